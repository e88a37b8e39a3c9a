package citation

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// reporters are the usual spellings of the reporters that are most often cited.
const reporters = "U.S.|S. Ct.|L. Ed.|L. Ed. 2d|F.|F.2d|F.3d|F.4th|F. Supp.|F. Supp. 2d|F. Supp. 3d|F. App'x|F.R.D.|B.R.|" +
	"A.|A.2d|A.3d|P.|P.2d|P.3d|N.E.|N.E.2d|N.E.3d|N.W.|N.W.2d|N.W.3d|S.E.|S.E.2d|S.W.|S.W.2d|S.W.3d|So.|So. 2d|So. 3d|" +
	"Cal. Rptr.|Cal. Rptr. 2d|Cal. Rptr. 3d|N.Y.2d|N.Y.3d|N.Y.S.2d|N.Y.S.3d"

var (
	// citeShape captures volume, reporter and page. The parenthesis is a nominative reporter: 5 U.S. (1 Cranch) 137.
	citeShape = lazyRegexp(`\b(\d{1,4}) (\pL[\pL.'’&]*(?: ?(?:\pL[\pL.'’&]*|&|\d{1,2}(?:d|st|nd|rd|th)\b)){0,5}) (?:\(\d+ [\pL. ]+\) )?(\d{1,9})\b`)
	signal    = lazyRegexp(`(?i)^(?:(?:see|also|but|cf\.|accord|compare|contra|generally|e\.g\.),? )+`)
)

// lazyRegexp compiles at first use, to keep the CLI's start-up short.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Cites returns each distinct "volume reporter page" in text, with common
// reporters respelled as the database has them. Names, pin pages, years, short
// forms and statutes are left out.
func Cites(text string) []string {
	cites, _ := scan(singleSpaced(text))
	return cites
}

// scan returns the citations in single-spaced text, and the offset of the first.
func scan(text string) (cites []string, first int) {
	// "Local 28 v. EEOC 478" is no citation.
	text = versus().ReplaceAllStringFunc(text, func(v string) string { return strings.Repeat(";", len(v)) })
	for _, m := range citeShape().FindAllStringSubmatchIndex(text, -1) {
		volume, reporter, page := text[m[2]:m[3]], strings.ReplaceAll(text[m[4]:m[5]], "’", "'"), text[m[6]:m[7]]
		key := reporterKey(reporter)
		if key == "usc" || key == "cfr" || strings.HasSuffix(" "+reporter, " at") {
			continue
		}
		for usual := range strings.SplitSeq(reporters, "|") {
			if reporterKey(usual) == key {
				reporter = usual
			}
		}
		if len(cites) == 0 {
			first = m[0]
		}
		if cite := volume + " " + reporter + " " + page; !slices.Contains(cites, cite) {
			cites = append(cites, cite)
		}
	}
	return cites, first
}

// nameIn returns the case name with which a full citation opens, or "".
func nameIn(cite string) string {
	cite = singleSpaced(cite)
	_, first := scan(cite)
	name := signal().ReplaceAllString(strings.Trim(cite[:first], " ,*_"), "")
	if lower := strings.ToLower(name); versus().MatchString(name) || strings.HasPrefix(lower, "in re ") || strings.HasPrefix(lower, "ex parte ") {
		return name
	}
	return ""
}

// sameCite compares citations apart from case, spacing and punctuation.
func sameCite(a, b string) bool { return citeKey(a) == citeKey(b) }

// citeKey keeps the page apart, since a reporter may end in a numeral.
func citeKey(cite string) string {
	cite = strings.TrimRightFunc(cite, func(r rune) bool { return !isAlphanumeric(r) })
	beforePage := strings.TrimRightFunc(cite, isAlphanumeric)
	return reporterKey(beforePage) + " " + reporterKey(cite[len(beforePage):])
}

func reporterKey(reporter string) string {
	key := strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, reporter)
	return strings.ReplaceAll(strings.ReplaceAll(key, "2nd", "2d"), "3rd", "3d")
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
