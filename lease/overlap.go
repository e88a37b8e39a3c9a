package lease

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSteps bounds one decision to a fraction of a second, whatever the globs.
const maxSteps = 20_000_000

// comparison finds paths that two patterns both match, within a budget.
type comparison struct{ steps int }

func (c *comparison) exhausted() bool { return c.steps > maxSteps }

// overlap returns a path that both patterns match. Past the budget it fails
// closed: the patterns overlap, with no example.
func (c *comparison) overlap(a, b *pattern) (example string, found bool) {
	c.steps++
	if related(a.lead, b.lead) && related(a.trail, b.trail) {
		if names, ok := weave(a.segments, b.segments, anyName, false, c.meetSegments); ok {
			return strings.Join(names, "/"), true
		}
	}
	return "", c.exhausted()
}

func related(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

func (c *comparison) meetSegments(a, b segment) (string, bool) {
	if c.steps++; c.exhausted() {
		return "", false
	}
	if a.tokens == nil && b.tokens == nil {
		return a.text, a.folded == b.folded
	}
	x, y := c.tokensOf(a), c.tokensOf(b)
	name, ok := weave(x, y, anyChar, true, c.meetTokens)
	if !ok || !isDots(string(name)) {
		return string(name), ok
	}
	// No file is called "." or "..". Only a short pattern without a star can
	// force that, so try it again with each of its dots ruled out.
	if slices.ContainsFunc(x, token.isStar) {
		x, y = y, x
	}
	for i, t := range x {
		if t.class == nil {
			continue
		}
		narrowed := slices.Clone(x)
		narrowed[i].char = '.'
		if name, ok := weave(narrowed, y, anyChar, true, c.meetTokens); ok && !isDots(string(name)) {
			return string(name), true
		}
	}
	return "", false
}

func isDots(name string) bool { return name == "." || name == ".." }

func (c *comparison) tokensOf(s segment) []token {
	tokens := s.tokens
	if tokens == nil {
		tokens = make([]token, 0, len(s.text))
		for _, r := range s.text {
			tokens = append(tokens, token{char: r})
		}
	}
	c.steps += len(tokens)
	return tokens
}

// meetTokens returns a character that both tokens match. A token with both a
// class and a character matches the class without that character.
func (c *comparison) meetTokens(a, b token) (rune, bool) {
	if c.steps++; c.exhausted() {
		return 0, false
	}
	matches := func(t token, r rune) bool {
		if t.class == nil {
			return t.char == r || foldRune(t.char) == foldRune(r)
		}
		c.steps += 1 + len(t.class.ranges)
		return r != t.char && t.class.holds(r)
	}
	switch {
	case a.class == nil:
		return a.char, matches(b, a.char)
	case b.class == nil:
		return b.char, matches(a, b.char)
	}
	for r := range candidates(a.class, b.class) {
		if r > 0 && r != '/' && utf8.ValidRune(r) && matches(a, r) && matches(b, r) {
			return r, true
		}
	}
	return 0, false
}

// candidates yields characters among which a common member of two classes must
// lie, readable ones first. Membership changes only at the edge of a range, or
// of a block of letters with another case.
func candidates(a, b *class) func(func(rune) bool) {
	return func(yield func(rune) bool) {
		for _, r := range "xa0_" {
			if !yield(r) {
				return
			}
		}
		for _, span := range slices.Concat(a.ranges, b.ranges) {
			for _, r := range [...]rune{span[0], span[1], span[1] + 1, span[0] - 1} {
				if !yield(r) {
					return
				}
			}
		}
		for _, block := range unicode.CaseRanges {
			if !yield(rune(block.Lo)) || !yield(rune(block.Hi+1)) {
				return
			}
		}
	}
}

// weave returns a sequence that both a and b match. It serves for the names of a
// path and for the characters of a name alike: a star stands for any number of
// elements, wild matches any one, and meet finds an element for two others.
// With pad, a gap that both leave open gets one element rather than none.
func weave[T interface{ isStar() bool }, W any](a, b []T, wild T, pad bool, meet func(T, T) (W, bool)) ([]W, bool) {
	var out, tail []W
	for len(a) > 0 && len(b) > 0 && !a[0].isStar() && !b[0].isStar() {
		w, ok := meet(a[0], b[0])
		if !ok {
			return nil, false
		}
		out, a, b = append(out, w), a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && !a[len(a)-1].isStar() && !b[len(b)-1].isStar() {
		w, ok := meet(a[len(a)-1], b[len(b)-1])
		if !ok {
			return nil, false
		}
		tail, a, b = append(tail, w), a[:len(a)-1], b[:len(b)-1]
	}
	slices.Reverse(tail)

	free := func(elements []T) bool {
		for _, element := range elements {
			if !element.isStar() {
				w, ok := meet(element, wild)
				if !ok {
					return false
				}
				out = append(out, w)
			}
		}
		return true
	}
	starA, starB := slices.IndexFunc(a, T.isStar), slices.IndexFunc(b, T.isStar)
	if starA >= 0 && starB >= 0 {
		// One starts with a star and one ends with one, so each one's stars can
		// swallow all that the other requires.
		if !a[len(a)-1].isStar() {
			a, b, starA, starB = b, a, starB, starA
		}
		ok := free(a[:starA]) && free(b[:starB]) && (!pad || free([]T{wild})) && free(a[starA:]) && free(b[starB:])
		return append(out, tail...), ok
	}

	// At most one has stars, and then it starts and ends with one. Place each of
	// its runs at the first position where it fits the other.
	if starB >= 0 {
		a, b = b, a
	}
	for open := false; len(a) > 0; {
		length := slices.IndexFunc(a, T.isStar)
		switch {
		case length == 0 && len(a) == 1:
			ok := free(b)
			return append(out, tail...), ok
		case length == 0:
			a, open = a[1:], true
		case length < 0 || length > len(b):
			return nil, false
		default:
			mark, matched := len(out), 0
			for ; matched < length; matched++ {
				w, ok := meet(a[matched], b[matched])
				if !ok {
					break
				}
				out = append(out, w)
			}
			if matched == length {
				a, b = a[length:], b[length:]
			} else if out = out[:mark]; open && free(b[:1]) {
				b = b[1:]
			} else {
				return nil, false
			}
		}
	}
	return append(out, tail...), len(b) == 0
}
