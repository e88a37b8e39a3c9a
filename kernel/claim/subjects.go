package claim

import (
	"slices"
	"strings"
)

// subject is who or what a clause is about.
type subject int

const (
	// theAgent is also the subject of a sentence that starts with its verb: "Fixed and committed."
	theAgent subject = iota
	theWork
	somethingElse
)

func (c clause) subject() subject {
	w := c.words.trimLeft(adverbs)
	first := w.at(0)
	switch {
	case selves.has(first):
		return theAgent
	case first == "" || isPastVerb(first):
		return c.inherited
	}
	if noun, rest := w.cut(auxiliaries + " committed pushed addressed"); len(rest) > 0 && c.isWork(noun) {
		return theWork
	}
	if w.at(0) == "the" && w.hasPair("is are been", "written fixed implemented done finished complete") {
		return theWork // "The migration is written and committed"
	}
	// A bare noun, as in a list of things done, leaves the subject as it was.
	if len(c.earlier) > 0 && !w.contains(auxiliaries) && !w.any(isPastVerb) && !w.contains("you he she they it") {
		return c.inherited
	}
	return somethingElse
}

func isPastVerb(word string) bool {
	const irregular vocabulary = "made wrote ran did done went built took put split kept found left set rewrote reran"
	return strings.HasSuffix(word, "ed") || irregular.has(word)
}

// modifies reports whether the words before a noun make it a definite subject and nothing more:
// "all 12 new", but neither "most", "their" nor "getting the".
func (w words) modifies() bool {
	const (
		determiners vocabulary = "all of the both every my our your this these"
		adjectives  vocabulary = "new existing full whole entire unit integration e2e end-to-end regression backend frontend local " +
			"updated added related affected modified changed requested review code"
	)
	rest := w.trimLeft(determiners)
	definite := len(rest) < len(w)
	return len(rest) <= 3 && w.at(0) != "of" && rest.all(func(word string) bool {
		if adjectives.has(word) || isFullCount(word) || isCode(word) {
			return true
		}
		return definite && !isPastVerb(word) && !isNumber(word) &&
			!(determiners + " " + selves + " " + prepositions + " " + auxiliaries + " " + negations + " " + hedges + " a an that it you only").has(word)
	})
}

// isWork reports whether a noun phrase names the agent's work.
func (c clause) isWork(noun words) bool {
	noun = noun.trimRight(adverbs)
	switch head := noun.at(-1); {
	case len(noun) == 0 || !noun[:len(noun)-1].modifies() || noun.contains("that previous old original first"):
		return false
	case len(noun) == 1 && (head == "it" || head == "it's" || head == "this"):
		return c.inherited != somethingElse && len(c.earlier) > 0 || head != "it" && len(c.earlier) == 0
	case head == "files":
		return noun.contains("both all these modified changed")
	default:
		return work.has(head) || head == "everything's"
	}
}

// deed is a clause whose verb is done by the agent or to its work.
type deed struct {
	// noun is the subject of a passive, and tail all that follows the verb.
	noun, tail words
	passive    bool
}

// deed matches "I committed …", "Committed …" and "the changes are committed …" for one of the verbs.
func (c clause) deed(verbs vocabulary) (deed, bool) {
	head, rest := c.words.cut(verbs)
	if len(rest) == 0 || rest.contains(pastTimes) {
		return deed{}, false
	}
	d := deed{tail: rest[1:]}
	lead := head.trimRight(adverbs + " " + auxiliaries)
	switch {
	case len(lead) == 1 && selves.has(lead[0]):
		return d, !head.contains("are was were i'm we're been")
	case len(lead) == 0:
		d.passive = c.inherited == theWork
		if d.passive {
			d.noun, _ = c.earlier.cut(auxiliaries)
		}
		// "Committed offsets are kept" uses the verb as an adjective.
		return d, c.inherited != somethingElse && !d.tail.contains("is are was were will can") && !c.earlier.isNegatedList()
	}
	d.noun, d.passive = lead, true
	// "The change was committed" is how history is told.
	history := head.contains("was were already") && !lead.contains("my all both everything")
	return d, c.isWork(lead) && !history && !c.followsNarrative()
}

// isNegatedList reports whether a verb that follows w shares a negation: "I have not built, tested and committed it".
func (w words) isNegatedList() bool {
	for i, word := range slices.Backward(w) {
		switch {
		case negations.has(word):
			return isPastVerb(w.at(i+1)) || w.at(i+1) == "yet" || w.at(i+1) == "been"
		case word == "but" || selves.has(word):
			return false
		}
	}
	return false
}
