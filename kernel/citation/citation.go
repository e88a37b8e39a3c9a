// Package citation judges whether a legal citation, with the case name and the
// quotation attached to it, is borne out by a database of opinions.
//
// The caller looks the citation up, reads the opinions of [Candidates], and
// hands what it found to [Judge]. What could not be checked is [Abstain], never
// a match and never an accusation.
package citation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Verdict is the outcome of checking a citation.
type Verdict string

// The verdicts.
const (
	Match      Verdict = "RESOLVED_MATCH"
	Mismatch   Verdict = "RESOLVED_MISMATCH"
	Unresolved Verdict = "UNRESOLVED"
	Abstain    Verdict = "ABSTAIN"
)

// QuoteCheck says what became of the quotation.
type QuoteCheck string

// The outcomes for a quotation.
const (
	QuoteNotGiven   QuoteCheck = "not_given"
	QuoteTooShort   QuoteCheck = "too_short"
	QuoteNotChecked QuoteCheck = "not_checked"
	QuoteFound      QuoteCheck = "found"
	QuoteMissing    QuoteCheck = "missing"
)

// Query is what a caller asks. Base and Token say where and as whom; they never reach a [Result].
type Query struct {
	Cite        string
	ClaimedName string
	Quote       string
	Base        string
	Token       string
}

// Cluster is one decided case: its opinions, and the citations under which it is reported.
type Cluster struct {
	Name      string   `json:"name"`
	Citations []string `json:"citations"`
	FullName  string   `json:"-"`
	Opinions  []int64  `json:"-"`
}

// Lookup is the database's answer for one citation in the query.
type Lookup struct {
	// Spellings holds the citation as written, then as the database normalises it.
	Spellings []string
	// Clusters may include cases that only cite it.
	Clusters []Cluster
}

// Facts is what was learned about a query.
type Facts struct {
	// Failure, if set, is why no lookup was made or completed.
	Failure string
	// Detail says how the lookups were made.
	Detail string
	// Lookups has an entry for each citation in the query; parallel citations make several.
	Lookups []Lookup
	// QuoteFoundIn is the name of the candidate whose text holds the quotation, or nil.
	QuoteFoundIn *string
	// Unread, if set, is why some of the candidates' text was not searched.
	Unread string
}

// Evidence is what a verdict rests on.
type Evidence struct {
	Cite        string    `json:"cite"`
	ClaimedName string    `json:"claimed_name"`
	Quote       string    `json:"quote"`
	Reachable   bool      `json:"reachable"`
	Detail      string    `json:"detail"`
	Clusters    []Cluster `json:"clusters"`
}

// Result is the verdict on a query.
type Result struct {
	Verdict        Verdict    `json:"verdict"`
	Reason         string     `json:"reason"`
	MatchedName    string     `json:"matched_name"`
	QuoteCheck     QuoteCheck `json:"quote_check"`
	Evidence       Evidence   `json:"evidence"`
	Interpretation string     `json:"interpretation,omitempty"`
}

// The limits of a query, in bytes.
const (
	maxCite  = 1000
	maxQuote = 20_000
)

// Problem returns why the query cannot be looked up, or "".
func (q Query) Problem() string {
	switch {
	case strings.TrimSpace(q.Cite) == "":
		return "no citation was given"
	case len(q.Cite) > maxCite || len(q.ClaimedName) > maxCite:
		return fmt.Sprintf("a citation and a name are limited to %d bytes each", maxCite)
	case len(q.Quote) > maxQuote:
		return fmt.Sprintf("a quotation is limited to %d bytes", maxQuote)
	}
	return ""
}

// Listing returns the clusters that are reported under the citation.
func (l Lookup) Listing() []Cluster {
	return slices.DeleteFunc(slices.Clone(l.Clusters), func(c Cluster) bool {
		return !slices.ContainsFunc(c.Citations, func(listed string) bool {
			return slices.ContainsFunc(l.Spellings, func(s string) bool { return sameCite(s, listed) })
		})
	})
}

// Candidates returns the cases that fit the query's citations and name, or else why none does.
func Candidates(q Query, lookups []Lookup) (cases []Cluster, whyNone string) {
	if len(lookups) == 0 || len(lookups[0].Listing()) == 0 && len(Cites(q.Cite)) == 0 {
		return nil, fmt.Sprintf("%q is not a case citation that the database knows; statutes, journals, id. and supra are not looked up", q.Cite)
	}
	cases = lookups[0].Listing()
	for i, l := range lookups {
		listing := l.Listing()
		if len(listing) == 0 {
			return nil, "no case in the database is reported at " + l.Spellings[0]
		}
		cases = slices.DeleteFunc(cases, func(c Cluster) bool {
			return i > 0 && !slices.ContainsFunc(listing, func(other Cluster) bool { return other.isNamed(c.Name) })
		})
		if len(cases) == 0 {
			return nil, fmt.Sprintf("%s and %s are different cases; check them one at a time", lookups[0].Spellings[0], l.Spellings[0])
		}
	}
	for _, claimed := range []string{strings.TrimSpace(q.ClaimedName), nameIn(q.Cite)} {
		reported := cases[0].Name
		if cases = slices.DeleteFunc(cases, func(c Cluster) bool { return claimed != "" && !c.isNamed(claimed) }); len(cases) == 0 {
			return nil, fmt.Sprintf("%s is %q, not %q", lookups[0].Spellings[0], reported, claimed)
		}
	}
	return cases, ""
}

func (c Cluster) isNamed(name string) bool {
	return strings.EqualFold(name, c.Name) || namesAgree(name, c.Name) || namesAgree(name, c.FullName)
}

// Judge gives the verdict on a query.
func Judge(q Query, f Facts) Result {
	r := Result{QuoteCheck: QuoteNotChecked, Evidence: Evidence{
		Cite: q.Cite, ClaimedName: q.ClaimedName, Quote: q.Quote,
		Reachable: f.Failure == "", Detail: cmp.Or(f.Failure, f.Detail), Clusters: listedOnce(f.Lookups),
	}}
	if strings.TrimSpace(q.Quote) == "" {
		r.QuoteCheck = QuoteNotGiven
	}
	if f.Failure != "" {
		return r.with(Abstain, f.Failure)
	}
	cases, whyNone := Candidates(q, f.Lookups)
	if len(cases) == 0 {
		return r.with(Unresolved, whyNone)
	}
	if r.MatchedName = cases[0].Name; f.QuoteFoundIn != nil {
		r.MatchedName = *f.QuoteFoundIn
	}
	resolved := fmt.Sprintf("%s is %q", f.Lookups[0].Spellings[0], r.MatchedName)
	switch {
	case r.QuoteCheck == QuoteNotGiven:
		return r.with(Match, resolved)
	case !ParseQuote(q.Quote).Checkable():
		r.QuoteCheck = QuoteTooShort
		return r.with(Match, resolved+"; the quotation is too short to prove anything and was not checked")
	case f.QuoteFoundIn != nil:
		r.QuoteCheck = QuoteFound
		return r.with(Match, resolved+", and the quotation is in its text")
	case f.Unread != "":
		return r.with(Abstain, resolved+", but the quotation could not be checked: "+f.Unread)
	}
	r.QuoteCheck = QuoteMissing
	return r.with(Mismatch, resolved+", but the quotation is in none of its opinions")
}

func listedOnce(lookups []Lookup) []Cluster {
	clusters := []Cluster{}
	for _, l := range lookups {
		for _, c := range l.Listing() {
			if !slices.ContainsFunc(clusters, func(seen Cluster) bool { return seen.Name == c.Name && slices.Equal(seen.Citations, c.Citations) }) {
				clusters = append(clusters, c)
			}
		}
	}
	return clusters
}

func (r Result) with(verdict Verdict, reason string) Result {
	r.Verdict, r.Reason = verdict, reason
	switch verdict {
	case Match:
		r.Interpretation = "The case exists as cited; whether it supports your point, or is still good law, was not checked."
	case Mismatch:
		r.Interpretation = "The case exists but the quotation was not found in it: read the opinion before quoting it."
	case Unresolved:
		r.Interpretation = "The database has no such case: do not rely on the citation until another source confirms it."
	case Abstain:
		r.Interpretation = "The check could not be completed: this is evidence neither for nor against the citation."
	}
	return r
}
