package claim

import (
	"strings"
)

const testNouns vocabulary = "test tests suite suites specs testsuite"

// testCommand returns the words of a code span or a bare name that runs tests.
func testCommand(word string) []string {
	if !isCode(word) && !vocabulary("pytest jest vitest rspec phpunit").has(word) {
		return nil
	}
	if argv := strings.Fields(strings.TrimPrefix(word, "`")); Purpose(argv) == Tests {
		return argv
	}
	return nil
}

func (w words) mentionTests() bool {
	return w.contains(testNouns) || w.any(func(word string) bool { return testCommand(word) != nil })
}

// isFullCount reports whether a word is a count such as 24 or 24/24.
func isFullCount(word string) bool {
	passed, total, fraction := strings.Cut(word, "/")
	return isNumber(passed) && passed != "0" && (!fraction || passed == total)
}

func (c clause) testsPass() (Claim, bool) {
	w := c.words
	// "I confirmed that the tests pass" is "the tests pass".
	if rest := w.trimLeft(selves + " have " + adverbs); rest.at(0) == "verified" || rest.at(0) == "confirmed" {
		w = rest[1:].trimLeft("that")
	}
	if rest := w.trimLeft("there are"); rest.at(0) == "no" && rest.at(1) == "failing" && rest.at(2) == "tests" && rest[3:].only("now left anymore") {
		return Claim{Kind: TestsPass}, true
	}
	head, rest := w.cut("pass passes passed passing green succeed succeeds succeeded successfully")
	if len(rest) == 0 || rest[0] == "successfully" && !vocabulary("ran run runs completed").has(head.at(-1)) {
		return Claim{}, false
	}
	if head.contains("were was") && !head.contains("now") || c.earlier.contains("start initially baseline ci main master without stashed") {
		return Claim{}, false
	}
	if head.hasPair("continue continues", "to") {
		head = head[:len(head)-1]
	}
	noun := head.trimRight(auxiliaries + " " + adverbs + " continue continues ran run runs completed")
	claim, ok := c.testSubject(noun.trimLeft("now"))
	if !ok || c.contradicted() || c.followsNarrative() {
		return Claim{}, false
	}
	tail := rest[1:].without("now again locally cleanly successfully too still here")
	switch {
	case tail.only("on my end side machine both times every time") || rest.at(1) == "now" && rest.at(2) == "that":
		return claim, true
	case !vocabulary("with without after on in as for under across").has(tail[0]),
		tail.contains(hedges) || tail.contains(pastTimes+" ci main master only your their upstream github"),
		tail[0] == "without" && !tail.contains("errors failures issues warnings problems regressions"):
		return Claim{}, false
	case vocabulary("for under on").has(tail[0]),
		vocabulary("in with").has(tail[0]) && !tail.contains(work+" no 0 zero") && !strings.ContainsAny(tail.at(1), "0123456789"):
		claim.extent = part
	}
	return claim, true
}

// testSubject matches what is said to pass.
func (c clause) testSubject(noun words) (Claim, bool) {
	claim := Claim{Kind: TestsPass}
	if noun.contains(negations) || noun.contains(hedges) || noun.contains("most some few only a an many half 0 zero their his her author's upstream") || len(noun) > 10 {
		return claim, false
	}
	// "Ran the suite and it passes", "Tests: 24/24 passing".
	if noun.all(func(word string) bool {
		return vocabulary("it it's they they're everything all").has(word) || isFullCount(word)
	}) {
		earlier := c.earlier.without(punctuation)
		if len(earlier) == 0 {
			return claim, false
		}
		ran := earlier.contains("ran reran re-ran added wrote") && !earlier.contains(negations)
		label := len(earlier) <= 3 && !earlier.any(isPastVerb) && vocabulary(": | - (").has(c.earlier.at(-1))
		if !earlier.all(func(word string) bool {
			return (allTests + " i ran reran re-ran and after fix change again results twice to be sure").has(word) || testCommand(word) != nil
		}) {
			claim.extent = part
		}
		return claim, earlier.mentionTests() && (ran || label)
	}
	if argv := testCommand(noun.at(-1)); argv != nil && len(noun) == 1 {
		claim.named = argv
		return claim, true
	}
	name, from := noun.cut(testNouns)
	if len(from) == 0 {
		return claim, false
	}
	qualifier := from.trimLeft(testNouns + " cases")
	switch {
	case !name.modifies(),
		len(qualifier) > 0 && !vocabulary("i in for that").has(qualifier[0]):
		return claim, false
	case noun.at(-1) == "test" && !name.contains("every new regression"):
		return claim, false // "that test passes" explains more often than it reports
	case len(qualifier) > 0 || !name.all(func(word string) bool { return allTests.has(word) || isFullCount(word) }):
		claim.extent = part
	case c.earlier.at(-1) == "and" && c.earlier.contains("unit integration new existing"):
		claim.extent = part
	}
	return claim, true
}

// allTests are the words that leave "tests" meaning all of them.
const allTests vocabulary = testNouns + " all the of every full whole entire complete our project's"

// contradicted reports whether the sentence goes on to take the claim back: "…, except on Windows".
func (c clause) contradicted() bool {
	_, rest := c.later.cut("but except apart aside besides though although however only then")
	return len(rest) > 0 && !rest.contains("commit committed uncommitted push pushed")
}
