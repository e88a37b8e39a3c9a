package verify

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }

// joins reports whether c, next to a phase's name, makes it part of a longer name.
func joins(c byte) bool { return isAlnum(c) || c == '.' || c == '-' || c == '_' || c == '\'' }

// atBoundary reports whether a name may end just before rest.
func atBoundary(rest string) bool { return rest == "" || !joins(rest[0]) }

// span returns the length of the run of bytes at the start of s that satisfy in.
func span(s string, in func(byte) bool) int {
	for i := range len(s) {
		if !in(s[i]) {
			return i
		}
	}
	return len(s)
}

// isNumber accepts 3 and 3.1.
func isNumber(s string) bool {
	for part := range strings.SplitSeq(s, ".") {
		if part == "" || span(part, isDigit) < len(part) {
			return false
		}
	}
	return true
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func foldAll(list []string) []string {
	var folded []string
	for _, s := range list {
		if s = fold(s); s != "" {
			folded = append(folded, s)
		}
	}
	return folded
}

func hasAnyPrefix(s string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// cutSpace removes leading whitespace and reports whether there was any.
func cutSpace(s string) (string, bool) {
	rest := strings.TrimLeftFunc(s, unicode.IsSpace)
	return rest, len(rest) < len(s)
}

// cutName removes "NAME[:] " from the start of s.
func cutName(s, name string) (string, bool) {
	rest, ok := strings.CutPrefix(s, name)
	if !ok {
		return "", false
	}
	return cutSpace(strings.TrimPrefix(rest, ":"))
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// occurrences yields the text before and after each place that holds part.
func occurrences(text, part string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for from := 0; part != ""; from++ {
			at := strings.Index(text[from:], part)
			if at < 0 {
				return
			}
			if from += at; !yield(text[:from], text[from+len(part):]) {
				return
			}
		}
	}
}

// hasWords reports whether text holds phrase as whole words, with runs of space, - and _ alike.
func hasWords(text, phrase string) bool {
	for before, after := range occurrences(spaced(text), spaced(phrase)) {
		startsWord := before == "" || !isAlnum(before[len(before)-1])
		// A full stop ends a word unless a number goes on after it.
		endsWord := atBoundary(after) || after[0] == '.' && span(after[1:], isDigit) == 0
		if startsWord && endsWord {
			return true
		}
	}
	return false
}

func spaced(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == '-' || r == '_' || unicode.IsSpace(r) }), " ")
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// startsWithWord reports whether s starts with one of words, whole.
func startsWithWord(s string, words ...string) bool {
	for _, word := range words {
		if rest, ok := strings.CutPrefix(s, word); ok {
			if next, _ := utf8.DecodeRuneInString(rest); !isWordRune(next) {
				return true
			}
		}
	}
	return false
}

// lettersAndDigits is how soak entries are compared.
func lettersAndDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || !isWordRune(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}
