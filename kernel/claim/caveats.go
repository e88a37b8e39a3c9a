package claim

import (
	"slices"
	"strings"
)

// qualify drops or narrows the claims that the message itself admits to be less than whole.
func qualify(claims []Claim, prose []line) []Claim {
	if !slices.ContainsFunc(claims, func(c Claim) bool { return c.Kind != Shipped && c.Kind != Commit }) {
		return claims
	}
	var all []words
	unticked := false
	for _, l := range prose {
		unticked = unticked || strings.HasPrefix(l.text, "[ ]")
		for s := range sentences(l.text) {
			all = append(all, s.words)
		}
	}
	admits := func(caveat func(words) bool) bool { return slices.ContainsFunc(all, caveat) }
	var kept []Claim
	for _, c := range claims {
		var withdrawn bool
		switch c.Kind {
		case Committed:
			withdrawn = admits(func(w words) bool { return w.reportsFailed("commit committed committing") })
			if admits(words.leavesUncommitted) {
				c.extent = part
			}
		case Pushed:
			withdrawn = admits(words.leavesUnpushed)
		case TestsPass:
			withdrawn = admits(words.admitsFailingTests) || admits(words.admitsNotTesting)
		case Done:
			withdrawn = unticked || admits(words.leavesWork)
		case Shipped, Commit:
		}
		if !withdrawn {
			kept = append(kept, c)
		}
	}
	return kept
}

// denies reports whether one of the verbs closely follows a negation.
func (w words) denies(verbs vocabulary) bool {
	for i, word := range w {
		if negations.has(word) {
			if near, _ := w[i:min(i+6, len(w))].cut("but and , - :"); near.contains(verbs) {
				return true
			}
		}
	}
	return false
}

// reportsFailed reports whether an attempt at one of the verbs is said to have gone wrong.
func (w words) reportsFailed(verbs vocabulary) bool {
	const failures vocabulary = "failed rejected refused denied blocked aborted declined undid"
	_, contrast := w.cut("but however though")
	return w.contains(verbs) && contrast.contains(failures+" error reset") || w.hasPair(verbs, failures) ||
		w.contains(verbs) && w.hasPair("was got", failures)
}

func (w words) leavesUncommitted() bool {
	return w.contains("uncommitted unstaged untracked except excluding apart aside") || w.denies("commit committed staged stage include included") ||
		w.contains("left still") && w.contains("out working progress local") || w.hasPair("committed", "only") || w.hasPair("only", "committed")
}

func (w words) leavesUnpushed() bool {
	const push vocabulary = "push pushed pushing"
	return w.contains("unpushed") || w.denies(push) || w.reportsFailed(push) || w.hasPair("still only", "local") || w.hasPair("local", "only") ||
		w.contains(push) && w.contains("except")
}

func (w words) admitsFailingTests() bool {
	const failures vocabulary = "fail fails failing failed failure failures red broken flaky erroring errored error errors hangs hung " +
		"crashes crashed panics timed times timeout timeouts deadlock deadlocks racy"
	if w.denies("pass passing green") {
		return true
	}
	standing := w.contains("still unrelated pre-existing preexisting remaining remain remains known")
	resolved := w.contains("fixed fixes resolved previously earlier before formerly") || w.hasPair("was were", "failing") ||
		w.contains("was were came") && w.contains("caused from") || w.hasPair("fails failed", "without")
	for i, word := range w {
		if !failures.has(word) || w[max(i-3, 0):i].contains(negations+" 0 zero") || w.at(i+1) == ":" && w.at(i+2) == "0" {
			continue
		}
		aboutTests := w.mentionTests() || w.any(isNumber) || w.contains("one two three others ones rest e2e integration") ||
			w.any(func(word string) bool { return isCode(word) && strings.Contains(word, "test") })
		if standing || aboutTests && !resolved {
			return true
		}
	}
	return false
}

func (w words) admitsNotTesting() bool {
	return w.contains("untested afterwards afterward") || w.denies("run ran rerun re-run reran re-ran tested retested") || w.hasPair(negations, "test retest") ||
		w.hasPair("after since", "that then") && !w.contains("pass passes passing") || w.hasPair("i", "then") && !w.mentionTests()
}

func (w words) leavesWork() bool {
	return w.contains("remaining remain remains pending blocked todo except skipped outstanding unfinished incomplete uncommitted partially next "+
		"haven't couldn't unable yet") || w.hasPair("to", "do") || w.hasPair("for", "now") || w.hasPair("so", "far") || w.hasPair("in", "progress") ||
		w.hasPair("still", "need needs missing open to") || w.hasPair("is are what's", "left") || w.denies("commit committed done finished started")
}
