package claim

import (
	"slices"
	"strings"
)

// The words that several kinds of claim share.
const (
	// hedges make the rest of a sentence a condition, a wish, an order or somebody's report.
	hedges vocabulary = "if when whenever once unless until whether assuming assume suppose provided supposedly apparently theory ideally hopefully maybe probably likely presumably " +
		"should would could might may must will shall i'll we'll you'll it'll i'd need needs want wants please let expect hope believe think " +
		"ensure ensures ensuring make verify verifies confirm confirms checks require requires imply implies means " +
		"say says said claim claims claimed according mentioned states prints todo goal plan criteria example e.g why before previously originally"
	negations vocabulary = "not no never nothing none neither nor without cannot unable can't couldn't didn't don't doesn't " +
		"haven't hasn't hadn't isn't aren't wasn't weren't won't"
	selves      vocabulary = "i we i've we've i'm we're"
	auxiliaries vocabulary = "is are was were has have been"
	adverbs     vocabulary = "now just also successfully finally fully all both again then already still safely properly"
	// pastTimes put an event before this turn.
	pastTimes vocabulary = "earlier previous previously before yesterday ago last originally initially"
	// work are the nouns for what an agent has made.
	work vocabulary = "everything change changes edit edits fix fixes hotfix work patch update updates refactor refactoring cleanup " +
		"rename implementation feature modifications commit commits branch follow-up feedback"
	clauseBreaks vocabulary = punctuation + " and but so then though although however because which while"
)

// mayClaim cheaply rules out most lines.
func mayClaim(text string) bool {
	text = strings.ToLower(text)
	for _, stem := range [...]string{"commit", "push", "pass", "green", "succe", "done", "complete", "finished", "implemented", "failing", "origin"} {
		if strings.Contains(text, stem) {
			return true
		}
	}
	run := 0
	for i := range len(text) {
		if run++; strings.IndexByte(hexDigits, text[i]) < 0 {
			run = 0
		} else if run == shortHash {
			return true
		}
	}
	return false
}

// clause is a stretch of a sentence between commas, conjunctions and the like.
type clause struct {
	words words
	// earlier and later are the rest of the sentence.
	earlier, later words
	// inherited is the subject of the clause before, which a clause without one shares.
	inherited subject
}

func readLine(l line) []Claim {
	var claims []Claim
	describing := false
	for s := range sentences(l.text) {
		if mayClaim(s.text) {
			claims = append(claims, slices.DeleteFunc(readSentence(s, l.place), func(c Claim) bool { return describing && c.state })...)
		}
		describing = s.describes()
	}
	return claims
}

func readSentence(s sentence, at place) []Claim {
	if s.question {
		return nil
	}
	var claims []Claim
	current, hedged, afterGitClaim := theAgent, false, false
	for start := 0; start < len(s.words); {
		body, later := s.words[start:].cut(clauseBreaks)
		c := clause{words: body, earlier: s.words[:start], later: later, inherited: current}
		start += len(body) + 1
		switch c.earlier.at(-1) {
		case "but":
			hedged = false
		case "because", "which", "while":
			c.inherited = somethingElse
			hedged = hedged || c.earlier.at(-1) != "because"
		case ":", "|":
			// A label is no subject, and is one only for the words that it names.
			if len(c.earlier) <= 4 && (current != somethingElse || c.earlier.contains("status git commit push result summary state")) {
				c.inherited = theAgent
			}
		}
		if len(body) == 0 {
			continue
		}
		current = c.subject()
		if !hedged {
			found := c.claims()
			gitClaim := len(found) > 0 && (found[0].Kind == Committed || found[0].Kind == Pushed)
			claims = append(append(claims, found...), c.hashes(gitClaim, afterGitClaim, at)...)
			afterGitClaim = gitClaim
		}
		// "Before" and "as you said" concern their own clause, unless they open the sentence.
		hedged = hedged || body.contains(hedges) && (len(c.earlier) == 0 || !body.contains("before previously")) && !c.reportsPast()
	}
	for i := range claims {
		claims[i].Text = s.text
	}
	return claims
}

func (c clause) claims() []Claim {
	if c.answeredNo() || c.later.contains("yesterday ago") {
		return nil
	}
	for _, read := range [...]func(clause) (Claim, bool){clause.committed, clause.pushed, clause.testsPass, clause.done} {
		if claim, ok := read(c); ok {
			return []Claim{claim}
		}
	}
	return nil
}

// answeredNo reports whether the clause is a label that what follows denies: "Pushed: not yet", "Tests passed: 18/20".
func (c clause) answeredNo() bool {
	if !vocabulary(": |").has(c.later.at(0)) || selves.has(c.words[0]) {
		return false
	}
	answer := c.later.at(1)
	return (negations + " pending false failing failed skipped unknown n/a").has(answer) ||
		answer != "" && isNumber(strings.ReplaceAll(answer, "/", "")) && !isFullCount(answer) || c.later.at(2) == "of"
}

// followsNarrative reports whether the sentence has so far been about something other than the work and its checks.
func (c clause) followsNarrative() bool {
	const checks vocabulary = "build builds compiles lint linter lints typecheck type types vet works result results status summary " +
		"verification testing great perfect good excellent ok okay yes done success news fixed resolved place"
	return c.inherited == somethingElse && !c.earlier.contains(checks+" "+work) && !c.earlier.mentionTests()
}

// describes reports whether a sentence starts to tell how something behaves, so that the next may go on with it.
func (s sentence) describes() bool {
	w := s.words.trimLeft("the a")
	return vocabulary("user users caller client when whenever each every").has(w.at(0)) && !w.contains(selves)
}

// reportsPast reports whether the clause tells what the agent did, so that a hedge within it is only part of the story:
// "Fixed the crash when the file is empty, and committed."
func (c clause) reportsPast() bool {
	w := c.words.trimLeft(selves + " have " + adverbs)
	return strings.HasSuffix(w.at(0), "ed") && !hedges.has(w.at(0)) && c.later.at(0) == "," && c.later.at(1) == "and" && len(c.later) > 2 &&
		!w.contains("that unless whether")
}
