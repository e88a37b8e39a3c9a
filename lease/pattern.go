package lease

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// pattern is one compiled, brace-free glob.
type pattern struct {
	segments []segment
	// lead is the folded text that every match starts with, and trail, reversed,
	// the text it ends with. Two patterns can overlap only if, for both, one's is
	// a prefix of the other's.
	lead, trail string
}

// segment matches one name, or with deep set any number of names.
type segment struct {
	deep bool
	// text and folded are set when the segment has no wildcard; otherwise tokens is.
	text, folded string
	tokens       []token
}

// token matches one character, or with star set any number of characters.
type token struct {
	star  bool
	char  rune
	class *class // nil for a plain character
}

// class is a set of characters such as [a-z]. The negation of nothing is "?".
type class struct {
	negated bool
	ranges  [][2]rune
}

var (
	anyChar = token{class: &class{negated: true}}
	anyName = segment{tokens: []token{{star: true}}}
)

func (s segment) isWild() bool { return s.deep || s.tokens != nil }
func (s segment) isStar() bool { return s.deep }
func (t token) isStar() bool   { return t.star }

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }
func fold(s string) string { return strings.Map(foldRune, s) }

const special = `\*?[]{},!`

// Escape returns the glob that matches exactly path.
func Escape(path string) string {
	if !strings.ContainsAny(path, special) {
		return path
	}
	var glob strings.Builder
	for _, r := range path {
		if strings.ContainsRune(special, r) {
			glob.WriteByte('\\')
		}
		glob.WriteRune(r)
	}
	return glob.String()
}

// Unescape is the inverse of [Escape]. A glob with wildcards is returned as it is.
func Unescape(glob string) string {
	if text, isLiteral := asLiteral(glob); isLiteral {
		return text
	}
	return glob
}

// asLiteral returns the one name that a segment matches, if it has no wildcard.
func asLiteral(name string) (text string, isLiteral bool) {
	if !strings.ContainsAny(name, `\*?[`) {
		return name, true
	}
	tokens, err := parseTokens(name)
	text = literalRun(tokens)
	return text, err == nil && len([]rune(text)) == len(tokens)
}

// literalRun returns the plain characters that tokens start with.
func literalRun(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		if t.star || t.class != nil {
			break
		}
		text.WriteRune(t.char)
	}
	return text.String()
}

func literalPattern(path string) pattern {
	segments := make([]segment, 0, strings.Count(path, "/")+1)
	for name := range strings.SplitSeq(path, "/") {
		segments = append(segments, segment{text: name, folded: fold(name)})
	}
	return newPattern(segments)
}

func compilePattern(text string) (pattern, error) {
	segments := make([]segment, 0, strings.Count(text, "/")+2)
	for name := range strings.SplitSeq(text, "/") {
		if name == "**" {
			segments = append(segments, segment{deep: true})
		} else if literal, ok := asLiteral(name); ok {
			segments = append(segments, segment{text: literal, folded: fold(literal)})
		} else if tokens, err := parseTokens(name); err != nil {
			return pattern{}, err
		} else {
			segments = append(segments, segment{tokens: tokens})
		}
	}
	if segments[len(segments)-1].deep { // dir/** is what lies beneath dir, not dir itself
		segments = append(segments, anyName)
	}
	return newPattern(segments), nil
}

func newPattern(segments []segment) pattern {
	var lead, trail []byte
	for _, s := range segments {
		lead = append(append(lead, '/'), s.folded...)
		if s.isWild() {
			lead = append(lead, fold(literalRun(s.tokens))...)
			break
		}
	}
	for _, s := range slices.Backward(segments) {
		if s.isWild() {
			from := len(s.tokens)
			for from > 0 && !s.tokens[from-1].star && s.tokens[from-1].class == nil {
				from--
			}
			trail = appendReversed(trail, fold(literalRun(s.tokens[from:])))
			break
		}
		trail = append(appendReversed(trail, s.folded), '/')
	}
	if !slices.ContainsFunc(segments, segment.isWild) { // nothing can extend a literal path
		lead, trail = append(lead, 0), append(trail, 0)
	}
	return pattern{segments: segments, lead: string(lead), trail: string(trail)}
}

func appendReversed(to []byte, text string) []byte {
	to = append(to, text...)
	slices.Reverse(to[len(to)-len(text):])
	return to
}

func parseTokens(name string) ([]token, error) {
	var tokens []token
	escaped, skipTo := false, 0
	for i, r := range name {
		switch {
		case i < skipTo:
		case escaped:
			tokens, escaped = append(tokens, token{char: r}), false
		case r == '\\':
			escaped = true
		case r == '*':
			if len(tokens) == 0 || !tokens[len(tokens)-1].star {
				tokens = append(tokens, token{star: true})
			}
		case r == '?':
			tokens = append(tokens, anyChar)
		case r == '[':
			length := classLength(name[i:])
			if length == 0 {
				return nil, errors.New(`a "[" is never closed`)
			}
			set, err := parseClass(name[i+1 : i+length-1])
			if err != nil {
				return nil, err
			}
			tokens, skipTo = append(tokens, token{class: set}), i+length
		default:
			tokens = append(tokens, token{char: r})
		}
	}
	if escaped {
		return nil, errors.New(`a name ends in "\"`)
	}
	return tokens, nil
}

// classLength returns the length of the class that text starts with, or 0.
func classLength(text string) int {
	if !strings.HasPrefix(text, "[") {
		return 0
	}
	first := 1
	if strings.HasPrefix(text, "[!") || strings.HasPrefix(text, "[^") {
		first++
	}
	for i := first; i < len(text) && text[i] != '/'; i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == ']' && i > first {
			return i + 1
		}
	}
	return 0
}

func parseClass(body string) (*class, error) {
	if strings.HasPrefix(strings.TrimLeft(body, "!^"), "[:") && strings.HasSuffix(body, ":") {
		return nil, errors.New("named classes such as [[:digit:]] are not supported; write a range such as [0-9]")
	}
	set := &class{negated: body[0] == '!' || body[0] == '^'}
	rest := []rune(body)
	if set.negated {
		rest = rest[1:]
	}
	next := func() (r rune) {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		r, rest = rest[0], rest[1:]
		return r
	}
	for len(rest) > 0 {
		low := next()
		high := low
		if len(rest) > 1 && rest[0] == '-' {
			rest = rest[1:]
			if high = next(); high < low {
				return nil, fmt.Errorf("the range %c-%c runs backwards", low, high)
			}
		}
		set.ranges = append(set.ranges, [2]rune{low, high})
	}
	return set, nil
}

// holds reports whether the class matches r in any of its cases.
func (c *class) holds(r rune) bool {
	for form := unicode.SimpleFold(r); ; form = unicode.SimpleFold(form) {
		for _, span := range c.ranges {
			if span[0] <= form && form <= span[1] {
				return !c.negated
			}
		}
		if form == r {
			return c.negated
		}
	}
}
