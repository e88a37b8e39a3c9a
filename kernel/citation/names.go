package citation

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// noise are the words that tell no party from another.
	noise = "v vs in re the of et al ux ex rel parte matter co cos inc llc llp lp ltd corp corporation company incorporated and a an for on"
	// sovereigns are party to too many cases for the word to identify one.
	sovereigns = "united states us usa america state people commonwealth city county"
)

var versus = lazyRegexp(`(?i)\s(?:vs?\.?|versus)\s`)

// nameWord is a word of a party's name, in lower case and without accents or punctuation.
type nameWord struct {
	text string
	// shortened is set for "Educ." and "Dep't".
	shortened bool
}

type party []nameWord

// namesAgree reports whether claimed names the case reported as actual. Both
// parties must agree, in either order, since an appeal may swap them. A short
// name ("Miranda", "In re Gault") need agree with only one.
func namesAgree(claimed, actual string) bool {
	c, a := parties(claimed), parties(actual)
	switch {
	case len(c) == 1:
		generic := !slices.ContainsFunc(c[0], func(w nameWord) bool { return !listed(sovereigns, w.text) })
		return !generic && slices.ContainsFunc(a, c[0].agrees)
	case len(a) == 1:
		return c[0].agrees(a[0]) && c[1].agrees(a[0])
	}
	return c[0].agrees(a[0]) && c[1].agrees(a[1]) || c[0].agrees(a[1]) && c[1].agrees(a[0])
}

func parties(name string) []party {
	var found []party
	for _, side := range versus().Split(singleSpaced(name), 2) {
		found = append(found, partyOf(side))
	}
	if len(found) == 0 {
		return []party{nil}
	}
	return found
}

func partyOf(side string) party {
	var words party
	afterInitial := false
	fields := strings.FieldsFunc(strings.ReplaceAll(folded(side), ".", ". "), func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune(".'’", r)
	})
	for _, field := range fields {
		text := strings.NewReplacer(".", "", "'", "", "’", "").Replace(field)
		initial := len(text) == 1 && text != field
		if initial && afterInitial { // T.L.O.
			words[len(words)-1] = nameWord{text: words[len(words)-1].text + text}
		} else if text != "" {
			words = append(words, nameWord{text, text != field})
		}
		afterInitial = initial
	}
	significant := slices.DeleteFunc(slices.Clone(words), func(w nameWord) bool { return len(w.text) < 2 || listed(noise, w.text) })
	if len(significant) == 0 {
		return words // "A. v. B."
	}
	return significant
}

// agrees holds if one party's name is, nearly whole, within the other's.
func (p party) agrees(other party) bool { return p.within(other) || other.within(p) }

// within allows one stray word in four: "Board of Education" is not "Board of Regents".
func (p party) within(other party) bool {
	strays := 0
	for _, w := range p {
		if !slices.ContainsFunc(other, w.sameAs) && !other.abbreviatedBy(w.text) {
			strays++
		}
	}
	return len(p) > 0 && 4*strays <= len(p)
}

// abbreviatedBy reports whether acronym is the initials of a run of the party's
// words. Two letters must cover the whole of it: "US", but not any pair of names.
func (p party) abbreviatedBy(acronym string) bool {
	var initials []byte
	for _, w := range p {
		initials = append(initials, w.text[0])
	}
	return len(acronym) > 1 && string(initials) == acronym || len(acronym) > 2 && strings.Contains(string(initials), acronym) ||
		acronym == "us" && string(initials) == "usa"
}

func (w nameWord) sameAs(other nameWord) bool {
	return w.text == other.text || w.shortens(other) || other.shortens(w)
}

// shortens holds if w's letters are, in order, among those of a word that starts alike.
func (w nameWord) shortens(full nameWord) bool {
	if !w.shortened || len(w.text) < 2 || w.text[0] != full.text[0] {
		return false
	}
	rest := full.text
	for _, letter := range w.text {
		var found bool
		if _, rest, found = strings.Cut(rest, string(letter)); !found {
			return false
		}
	}
	return true
}

func listed(choices, word string) bool { return strings.Contains(" "+choices+" ", " "+word+" ") }

// folded lowers text, spells out ligatures and drops accents.
func folded(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}
