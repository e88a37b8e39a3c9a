package claim

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// vocabulary is a set of words between spaces. Being a constant, it costs nothing at start-up.
type vocabulary string

func (v vocabulary) has(word string) bool {
	for rest := string(v); word != ""; {
		i := strings.Index(rest, word)
		if i < 0 {
			break
		}
		end := i + len(word)
		if (i == 0 || rest[i-1] == ' ') && (end == len(rest) || rest[end] == ' ') {
			return true
		}
		_, rest, _ = strings.Cut(rest[i:], " ")
	}
	return false
}

// words is a run of tokens in lower case. A code span is one token that starts with a backtick,
// a quotation is the token `"`, and each mark of punctuation is a token.
type words []string

const punctuation vocabulary = ", : ( ) | -"

// at returns word i, counting from the end if negative, or "" if there is none.
func (w words) at(i int) string {
	if i < 0 {
		i += len(w)
	}
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i]
}

func (w words) index(v vocabulary) int       { return slices.IndexFunc(w, v.has) }
func (w words) contains(v vocabulary) bool   { return w.index(v) >= 0 }
func (w words) any(f func(string) bool) bool { return slices.ContainsFunc(w, f) }
func (w words) without(v vocabulary) words   { return slices.DeleteFunc(slices.Clone(w), v.has) }
func (w words) only(v vocabulary) bool       { return w.all(v.has) }
func (w words) all(f func(word string) bool) bool {
	return !w.any(func(word string) bool { return !f(word) })
}

func (w words) hasPair(first, second vocabulary) bool {
	for i := range len(w) - 1 {
		if first.has(w[i]) && second.has(w[i+1]) {
			return true
		}
	}
	return false
}

// cut splits w before its first word in v.
func (w words) cut(v vocabulary) (before, from words) {
	if i := w.index(v); i >= 0 {
		return w[:i], w[i:]
	}
	return w, nil
}

func (w words) trimLeft(v vocabulary) words {
	for v.has(w.at(0)) {
		w = w[1:]
	}
	return w
}

func (w words) trimRight(v vocabulary) words {
	for v.has(w.at(-1)) {
		w = w[:len(w)-1]
	}
	return w
}

func isCode(word string) bool   { return strings.HasPrefix(word, "`") }
func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// sentence is a statement or a question.
type sentence struct {
	text     string
	words    words
	question bool
}

// maxSentenceWords cuts short a sentence that is really a dump of data.
const maxSentenceWords = 80

// sentences splits one line.
func sentences(text string) iter.Seq[sentence] {
	return func(yield func(sentence) bool) {
		var current words
		start := 0
		for i := 0; i < len(text); {
			token, size := scan(text[i:])
			i += size
			ends := vocabulary(". ! ? ;").has(token)
			if token != "" && !ends && len(current) < maxSentenceWords {
				current = append(current, token)
			}
			if ends || i == len(text) {
				if len(current) > 0 && !yield(sentence{text: text[start:i], words: current, question: token == "?"}) {
					return
				}
				current, start = nil, i
			}
		}
	}
}

// scan returns the token that text starts with, or "" for space and decoration, and the bytes it takes up.
func scan(text string) (token string, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch r {
	case ' ':
		return "", size
	case '`':
		ticks := len(text) - len(strings.TrimLeft(text, "`"))
		if code, _, closed := strings.Cut(text[ticks:], text[:ticks]); closed {
			return "`" + strings.ToLower(code), len(code) + 2*ticks
		}
		return "", ticks
	case '"':
		return `"`, through(text, size, `"`)
	case '“':
		return `"`, through(text, size, "”")
	case '‘':
		return `"`, through(text, size, "’")
	case '\'':
		if next, _ := utf8.DecodeRuneInString(text[size:]); unicode.IsLetter(next) {
			return `"`, through(text, size, "'")
		}
	case '~':
		if strings.HasPrefix(text, "~~") {
			return `"`, through(text, 2, "~~")
		}
	case '.', '!', '?', ';', ',', ':', '(', ')', '|', '-':
		return text[:1], size
	case '—', '–', '→':
		return "-", size
	case '&', '+':
		return "and", size
	case '❌', '✗':
		return "failing", size
	}
	if !isWordRune(r) {
		return "", size
	}
	// Marks such as those in src/a.go, don't and sha256:9f are part of the word.
	for size < len(text) {
		r, n := utf8.DecodeRuneInString(text[size:])
		if !isWordRune(r) {
			if next, _ := utf8.DecodeRuneInString(text[size+n:]); !strings.ContainsRune("./-_'’:@=#", r) || !isWordRune(next) && next != '/' {
				break
			}
		}
		size += n
	}
	return strings.ReplaceAll(strings.ToLower(text[:size]), "’", "'"), size
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// through returns the length of text up to the end of the first closer after from, or all of it.
func through(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}
