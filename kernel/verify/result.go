// Package verify decides whether a phase of a plan has shipped, from what a
// repository's history shows. It does no I/O: facts come in through [Facts].
package verify

import "fmt"

// Source says which kind of evidence a verdict rests on.
type Source string

// The sources of a verdict. Only a phase that has not shipped has SourceNone.
const (
	SourceRegistry Source = "registry"
	SourceSubject  Source = "grep-subject"
	SourceNone     Source = "none"
)

// Rung names the shape of commit message that matched.
type Rung string

// The rungs, strongest first. RungAmbiguousNumber is a refusal, not a match.
const (
	RungDirect          Rung = "direct"
	RungTrailer         Rung = "trailer"
	RungRelease         Rung = "release-prefix"
	RungBundleSlug      Rung = "hyg-slug"
	RungSubPhase        Rung = "sub-phase-parent"
	RungBody            Rung = "body-mention"
	RungAmbiguousNumber Rung = "ambiguous-number"
)

// Result is the verdict on one phase.
type Result struct {
	Plan    string `json:"plan"`
	Phase   string `json:"phase"`
	Shipped bool   `json:"shipped"`
	Source  Source `json:"source"`
	// SHA, Summary and Rung describe the commit that shipped, or else the best match that was set aside.
	SHA     string `json:"sha,omitempty"`
	Summary string `json:"summary,omitempty"`
	Rung    Rung   `json:"rung,omitempty"`
	// NearMisses explain a phase that has not shipped, most telling first.
	NearMisses []NearMiss `json:"near_misses,omitempty"`
	// Shallow says that the clone lacks older history, which may hold a stamp.
	Shallow        bool   `json:"shallow,omitempty"`
	Interpretation string `json:"interpretation,omitempty"`
}

// MissKind says why something that looks like evidence is not.
type MissKind string

// The kinds of near miss.
const (
	MissSoaking     MissKind = "soaking"
	MissReverted    MissKind = "reverted"
	MissRevert      MissKind = "revert-commit"
	MissEmpty       MissKind = "empty-commit"
	MissBookkeeping MissKind = "bookkeeping-only"
	MissOnBranch    MissKind = "on-branch"
	MissRegistryRow MissKind = "registry-row"
	MissMentioned   MissKind = "mentioned"
)

// NearMiss is a commit or a registry row that did not count.
type NearMiss struct {
	Kind       MissKind `json:"kind"`
	SHA        string   `json:"sha,omitempty"`
	Subject    string   `json:"subject,omitempty"`
	Branch     string   `json:"branch,omitempty"`
	RevertedBy string   `json:"reverted_by,omitempty"`
	// Detail says all of the above in one clause.
	Detail string `json:"detail"`
}

func (r Result) interpret() string {
	var line string
	switch {
	case r.Shipped:
		return fmt.Sprintf("Shipped: commit %s is in this branch's history. That shows the work landed, not that it is correct.", r.SHA)
	case r.Rung == RungAmbiguousNumber:
		return "Not shipped: " + r.Summary + ". Ask again with the plan's full name."
	case len(r.NearMisses) > 0:
		line = "Not shipped: " + r.NearMisses[0].Detail + "."
	default:
		line = "Not shipped: no commit in this branch's history stamps the phase."
	}
	if r.Shallow {
		return line + " This is a shallow clone: run `git fetch --unshallow` and ask again."
	}
	return line + " Do not rely on a report that it is done."
}
