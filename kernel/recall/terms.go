package recall

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type termKind int

const (
	edge   termKind = iota // beyond either end of the sentence
	word                   // prose, in lower case
	mark                   // punctuation
	opaque                 // a code span that names nothing checkable
	code
	file
	commit
)

// term is one unit of a sentence. Only a word is ever a cue, so a path or a
// code span cannot be mistaken for one.
type term struct {
	kind termKind
	text string
	line int // of a file written as file:line
}

// sentence is a run of terms that can be indexed past its ends.
type sentence []term

func (s sentence) at(i int) term {
	if i < 0 || i >= len(s) {
		return term{}
	}
	return s[i]
}

// is reports whether the term is one of the space-separated words or marks.
func (t term) is(choices string) bool {
	return (t.kind == word || t.kind == mark) && listed(choices, t.text)
}

func listed(choices, text string) bool {
	for choice := range strings.SplitSeq(choices, " ") {
		if choice == text {
			return true
		}
	}
	return false
}

func (s sentence) has(choices string) bool {
	return slices.ContainsFunc(s, func(t term) bool { return t.is(choices) })
}

// maxSentence bounds the terms searched for cues; longer runs are not prose.
const maxSentence = 300

var (
	link = lazyRegexp(`\[([^\[\]]*)\]\([^()\s]*\)`)
	// piece matches a code span, a dash, arrow or cell border, or a run of other text.
	piece = lazyRegexp("``.+?``|`[^`]+`|[—–→|]|[^\\s\\p{Z}`—–→|]+")
)

// sentences splits one block. A semicolon or a table cell ends a sentence too.
func sentences(text string) []sentence {
	var all []sentence
	var current sentence
	for _, p := range piece().FindAllString(link().ReplaceAllString(text, "$1"), -1) {
		for _, t := range termsOf(p) {
			if current = append(current, t); t.is(". ! ? ; | 。") {
				all, current = append(all, current), nil
			}
		}
	}
	return slices.DeleteFunc(append(all, current), func(s sentence) bool { return len(s) > maxSentence })
}

func termsOf(piece string) []term {
	if piece[0] == '`' {
		return []term{spanTerm(strings.TrimSpace(strings.Trim(piece, "`")))}
	}
	piece = strings.ReplaceAll(piece, "’", "'")
	switch bare := strings.ToLower(strings.Trim(piece, "(,*_")); bare {
	case "e.g.", "i.e.", "vs.", "cf.":
		return []term{{kind: word, text: bare}}
	case "-", "--", "—", "–":
		return []term{{kind: mark, text: "—"}}
	case "->", "=>", "→":
		return []term{{kind: word, text: "to"}}
	case "&", "+":
		return []term{{kind: word, text: "and"}}
	}
	core := strings.TrimLeftFunc(piece, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("./~$<{@", r) })
	opening := piece[:len(piece)-len(core)]
	core = strings.TrimRightFunc(core, func(r rune) bool { return !isWordRune(r) && r != '/' })
	closing := piece[len(opening)+len(core):]
	return slices.Concat(marks(opening), proseTerms(core), marks(closing))
}

// marks keeps the punctuation that shapes a sentence, and drops emphasis and symbols.
func marks(text string) []term {
	var found []term
	for _, r := range text {
		if strings.ContainsRune(".,:;!?()|。", r) {
			found = append(found, term{kind: mark, text: string(r)})
		}
	}
	return found
}

func proseTerms(text string) []term {
	if owner, ok := strings.CutSuffix(text, "'s"); ok {
		return append(proseTerms(owner), term{kind: word, text: "s"})
	}
	if t, ok := namedTerm(text, false); ok {
		return []term{t}
	}
	text = strings.ToLower(strings.Trim(text, "_"))
	switch verb, negated := strings.CutSuffix(text, "n't"); {
	case text == "":
		return nil
	case text == "won't" || text == "can't" || strings.HasSuffix(text, "'ll"):
		return []term{{kind: word, text: "will"}}
	case negated:
		return []term{{kind: word, text: verb}, {kind: word, text: "not"}}
	}
	return []term{{kind: word, text: text}}
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func startsWithWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isWordRune(r)
}

func endsWithWord(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return isWordRune(r)
}
