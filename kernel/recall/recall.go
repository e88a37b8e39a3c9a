// Package recall rechecks what a saved memory says about a repository.
//
// [Claims] finds the checkable statements in a memory's text. The caller
// gathers facts about each, [JudgePath], [JudgeToken] and [JudgeCommit] weigh
// them, and [Decide] folds the findings into a verdict. Calling a true memory
// stale makes an agent discard it, so every doubt ends in [Unknown].
package recall

import (
	"fmt"
	"slices"
)

// Verdict says whether a memory still holds.
type Verdict string

// The verdicts.
const (
	Fresh        Verdict = "RECALL_FRESH"
	Stale        Verdict = "RECALL_STALE"
	Unverifiable Verdict = "RECALL_UNVERIFIABLE"
)

// Kind is what a claim is about.
type Kind string

// The kinds of claim.
const (
	CodeToken Kind = "CODE_TOKEN"
	SHA       Kind = "SHA"
	Path      Kind = "PATH"
)

// Polarity is what a memory asserts of the thing it names.
type Polarity string

// The polarities. A mention, a plan or a question is Neutral.
const (
	Present Polarity = "ASSERTS_PRESENT"
	Absent  Polarity = "ASSERTS_ABSENT"
	Shipped Polarity = "ASSERTS_SHIPPED"
	Neutral Polarity = "NEUTRAL"
)

// Status is how the evidence bears on a claim.
type Status string

// The statuses.
const (
	Confirms    Status = "CONFIRMS"
	Contradicts Status = "CONTRADICTS"
	Unknown     Status = "UNKNOWN"
)

// Source is where evidence came from.
type Source string

// The sources.
const (
	FromGrep     Source = "grep"
	FromStat     Source = "stat"
	FromGit      Source = "git"
	FromAncestry Source = "ancestry"
	FromNothing  Source = "none"
)

// Claim is one checkable statement of a memory.
type Claim struct {
	Raw        string   `json:"raw"`
	Kind       Kind     `json:"kind"`
	Polarity   Polarity `json:"polarity"`
	TargetFile string   `json:"target_file"`
	LineHint   int      `json:"line_hint"`
	// Implied marks a token that is only placed beside its file, with no verb.
	// It is contradicted only if history shows that the file once held it.
	Implied bool `json:"-"`
}

// Finding is a claim with the evidence for or against it.
type Finding struct {
	Claim       Claim  `json:"claim"`
	Status      Status `json:"status"`
	GroundTruth string `json:"ground_truth"`
	Source      Source `json:"source"`
}

// Result is the verdict on one memory.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	Memory  string  `json:"memory"`
	Type    string  `json:"type"`
	// Culprit is the first contradicted entry of Claims, or nil.
	Culprit *Finding  `json:"culprit"`
	Claims  []Finding `json:"claims"`
	// FossilTS is always empty: no verdict is ever served from a record.
	FossilTS       string `json:"fossil_ts"`
	Interpretation string `json:"interpretation,omitempty"`
}

// Checkable reports whether memories of this type describe the repository
// rather than the person and their preferences.
func Checkable(memoryType string) bool { return memoryType != "user" && memoryType != "feedback" }

// Decide folds the findings on a memory into its verdict.
func Decide(memory, memoryType string, findings []Finding) Result {
	r := Result{Memory: memory, Type: memoryType, Claims: append([]Finding{}, findings...)}
	confirmed, caveat := 0, ""
	for _, f := range findings {
		if f.Status == Confirms {
			confirmed++
		} else if f.Source == FromGit && caveat == "" {
			caveat = "; of what it only mentions, " + f.GroundTruth
		}
	}
	culprit := slices.IndexFunc(findings, func(f Finding) bool { return f.Status == Contradicts })
	switch {
	case !Checkable(memoryType):
		return r.with(Unverifiable, fmt.Sprintf("a %s memory records a preference, which the repository cannot confirm", memoryType))
	case culprit >= 0:
		r.Culprit = &r.Claims[culprit]
		return r.with(Stale, fmt.Sprintf("the memory says %s, but %s", r.Culprit.Claim.statement(), r.Culprit.GroundTruth))
	case confirmed > 0:
		return r.with(Fresh, fmt.Sprintf("%d of %d claims confirmed, none contradicted%s", confirmed, len(findings), caveat))
	case len(findings) > 0:
		return r.with(Unverifiable, "the memory asserts nothing that the repository confirms or contradicts"+caveat)
	}
	return r.with(Unverifiable, "the memory names no file, code or commit")
}

// Unreadable is the result for a memory that could not be read.
func Unreadable(memory string, cause error) Result {
	return Result{Memory: memory, Claims: []Finding{}}.with(Unverifiable, cause.Error())
}

// SortStaleFirst puts stale results first and fresh ones last, and otherwise keeps the order.
func SortStaleFirst(results []Result) {
	order := []Verdict{Stale, Unverifiable, Fresh}
	slices.SortStableFunc(results, func(a, b Result) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
}

func (r Result) with(verdict Verdict, reason string) Result {
	r.Verdict, r.Reason = verdict, reason
	switch verdict {
	case Fresh:
		r.Interpretation = "The claims that could be checked still hold; those marked UNKNOWN were not confirmed."
	case Stale:
		r.Interpretation = "Do not act on this memory as written: check the culprit, then correct or delete the memory."
	case Unverifiable:
		r.Interpretation = "Nothing in this memory was confirmed or refuted: treat it as a note, not as evidence."
	}
	return r
}

func (c Claim) statement() string {
	switch {
	case c.Kind == SHA:
		return c.Raw + " shipped"
	case c.Kind == Path && c.Polarity == Absent:
		return c.Raw + " is gone"
	case c.Kind == Path:
		return c.Raw + " exists"
	case c.Polarity == Absent:
		return fmt.Sprintf("`%s` is not in %s", c.Raw, c.TargetFile)
	}
	return fmt.Sprintf("`%s` is in %s", c.Raw, c.TargetFile)
}
