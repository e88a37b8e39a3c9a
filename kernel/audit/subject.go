package audit

import (
	"slices"
	"strings"
)

const (
	maxHead    = 30
	maxDocHead = 40
	windowSize = 8
)

// subject is a commit's subject, in lower case and taken apart.
type subject struct {
	text string
	// prefix is the text before the first colon, if it has no space; head is a short prefix.
	prefix, head string
	// kind and scope are those of a head "kind(scope)".
	kind, scope string
	words       []string
	// leads are the first word of the head and the first after it.
	leads []string
	// rest is the words after the head, and window the first few of them.
	rest, window []string
}

func parseSubject(text string) subject {
	s := subject{text: strings.ToLower(strings.TrimSpace(text))}
	s.words = wordsOf(s.text)
	s.rest = s.words
	if prefix, _, ok := strings.Cut(s.text, ":"); ok && !strings.Contains(prefix, " ") {
		s.prefix = prefix
		if len(prefix) < maxHead {
			headWords := wordsOf(prefix)
			s.head, s.rest, s.leads = prefix, s.words[len(headWords):], first(headWords, 1)
			s.kind, s.scope, _ = strings.Cut(strings.TrimRight(prefix, ")!"), "(")
		}
	}
	s.leads = slices.Concat(s.leads, first(s.rest, 1))
	s.window = first(s.rest, windowSize)
	return s
}

func first(words []string, n int) []string { return words[:min(n, len(words))] }

// says reports whether one of phrases appears, beginning at the start of a word.
func (s subject) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		for rest := s.text; ; {
			before, after, found := strings.Cut(rest, phrase)
			if !found || before == "" || before[len(before)-1] < 'a' || before[len(before)-1] > 'z' {
				return found
			}
			rest = phrase[len(phrase)-1:] + after
		}
	})
}

// disclaims reports whether the subject is housekeeping, which claims nothing that a diff could back.
func (s subject) disclaims() bool {
	return len(s.words) == 0 || noClaimWords.hasAny(s.words) || s.says("address review", "review feedback", "rename variable")
}

func (s subject) claimsPass() bool {
	return s.says("green build", "tests pass", "test pass", "tests green", "all tests", "passing tests", "tests passing",
		"fix the test", "fixes the test", "fix failing test", "fix the failing test")
}

// opensAsDoc reports whether the subject's very start says that it is about documentation.
func (s subject) opensAsDoc() bool {
	return docLeads.hasAny(first(s.leads, 1)) || docScopes.has(s.scope) || len(s.prefix) < maxDocHead &&
		(isProseName(s.prefix) || strings.HasPrefix(s.prefix, "doc/") || strings.HasPrefix(s.prefix, "docs/") || docHeads.has(baseName(s.prefix)))
}

func (s subject) mentionsDoc() bool {
	if docLeads.hasAny(s.leads) || docNouns.hasAny(s.window) || strings.Contains(strings.Join(s.window, " "), "table of contents") {
		return true
	}
	for token := range strings.FieldsSeq(s.text) {
		if isProseName(strings.Trim(token, "\"'`()[]{}<>,;:")) {
			return true
		}
	}
	return false
}

// namesTests reports whether one of the first words is "tests" or the like, and
// means tests. Without a test file in the diff, "spec parser" does not.
func (s subject) namesTests(touchesTests bool) bool {
	for i, word := range first(s.window, 3) {
		next := first(s.rest[i+1:], 1)
		attribute := (word == "test" || word == "spec") && !touchesTests && len(next) > 0 && !testSequels.hasAny(next)
		if testNouns.has(word) && !testProducts.hasAny(next) && !attribute {
			return true
		}
	}
	return false
}

// claim returns what the subject claims, housekeeping words aside.
func (s subject) claim(touchesTests bool) Kind {
	switch {
	case s.opensAsDoc():
		return KindDoc
	case s.claimsPass() || testLeads.hasAny(s.leads) || s.namesTests(touchesTests):
		return KindTest
	case s.mentionsDoc():
		return KindDoc
	case codeVerbs.hasAny(s.leads):
		return KindCode
	}
	return KindNone
}
