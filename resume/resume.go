// Package resume says where to continue a run. It does no I/O and reads no clock.
package resume

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"dosd/internal/phrase"
	"dosd/ledger"
)

// Verdict is whether a run can be continued.
type Verdict string

// The verdicts.
const (
	Resumable   Verdict = "RESUMABLE"
	Complete    Verdict = "COMPLETE"
	Diverged    Verdict = "DIVERGED"
	Unresumable Verdict = "UNRESUMABLE"
)

// ExitCode is the command line's exit code for v.
func (v Verdict) ExitCode() int {
	switch v {
	case Diverged:
		return 3
	case Unresumable:
		return 4
	}
	return 0
}

// maxListed bounds each list of commits or files in a plan.
const maxListed = 50

// Plan is the brief for a successor.
type Plan struct {
	Verdict   Verdict `json:"verdict"`
	Reason    string  `json:"reason"`
	RunID     string  `json:"run_id"`
	ResumeSHA string  `json:"resume_sha"`
	// Verified is the unbroken leading run of verified steps, and Residual every step after it.
	Residual         []string `json:"residual"`
	Verified         []string `json:"verified"`
	PredecessorRunID string   `json:"predecessor_run_id"`
	AlreadyProposed  bool     `json:"already_proposed"`

	Goal  string `json:"goal,omitempty"`
	Steps []Step `json:"steps,omitempty"`
	// Commits and Files are the run's own.
	Commits  []Commit  `json:"commits,omitempty"`
	Files    []string  `json:"files,omitempty"`
	Salvaged []Salvage `json:"salvaged,omitempty"`
	// Unsalvaged says which files could not be saved, and why.
	Unsalvaged []string `json:"unsalvaged,omitempty"`
	// ChangedSince holds other people's latest commits since the run began, and
	// Diverging those of them in the remaining steps' regions.
	ChangedSince []Commit `json:"changed_since,omitempty"`
	Diverging    []Commit `json:"diverging,omitempty"`
	// ReopenCommand is the host's own command for continuing the conversation.
	ReopenCommand string `json:"reopen_command,omitempty"`
	AdoptedBy     string `json:"adopted_by,omitempty"`
}

// Step is a declared step. SHA is the commit that verifies it, if one does.
type Step struct {
	ID     string   `json:"id"`
	Region []string `json:"region,omitempty"`
	SHA    string   `json:"sha,omitempty"`
}

// Commit is a commit in brief.
type Commit struct {
	SHA     string `json:"sha"`
	Subject string `json:"subject"`
}

// Salvage is a file whose uncommitted state was saved.
type Salvage struct {
	Path    string    `json:"path"`
	Deleted bool      `json:"deleted,omitempty"`
	SavedAt time.Time `json:"saved_at"`
}

// Facts is what a plan is made from. Run is nil for an unknown run.
type Facts struct {
	RunID     string
	Run       *ledger.Run
	Confirmed ledger.Confirmed
	// Wrote holds the files that the run wrote, by path within its checkout.
	Wrote         map[string]ledger.Versions
	ReopenCommand string
	// ToldDiverged is the caller's own finding that the work has diverged.
	ToldDiverged bool
}

// Make draws up the plan.
func Make(f Facts) Plan {
	plan := Plan{RunID: f.RunID, Residual: []string{}, Verified: []string{}}
	if f.Run == nil {
		plan.Verdict, plan.Reason = Unresumable, "no such run is known"
		return plan
	}
	run := f.Run
	plan.Goal, plan.PredecessorRunID, plan.AlreadyProposed, plan.AdoptedBy = run.Goal, run.Predecessor, run.Proposed, run.AdoptedBy
	plan.Commits, plan.ChangedSince = brief(f.Confirmed.Own), brief(f.Confirmed.Others)
	plan.Files, plan.ReopenCommand = slices.Sorted(maps.Keys(f.Wrote))[:min(len(f.Wrote), maxListed)], f.ReopenCommand
	plan.Unsalvaged = run.Unsalvaged
	for _, saved := range run.Salvage {
		plan.Salvaged = append(plan.Salvaged, Salvage{Path: saved.Path, Deleted: saved.Content == "", SavedAt: saved.At})
	}
	if f.Confirmed.StartInBranch {
		plan.ResumeSHA = run.StartSHA
	}
	for _, step := range f.Confirmed.Steps {
		plan.Steps = append(plan.Steps, Step{ID: step.ID, Region: step.Region.Globs, SHA: step.SHA})
		if step.SHA != "" && len(plan.Residual) == 0 {
			plan.Verified, plan.ResumeSHA = append(plan.Verified, step.ID), step.SHA
		} else {
			plan.Residual = append(plan.Residual, step.ID)
		}
	}
	if len(run.Steps) == 0 && run.Goal != "" {
		plan.Residual = []string{run.Goal}
	}
	plan.Diverging = brief(f.Confirmed.Diverging)
	plan.Verdict, plan.Reason = judge(plan, f.ToldDiverged)
	if run.AdoptedBy != "" {
		plan.Reason += "; already adopted by " + run.AdoptedBy
	}
	return plan
}

func judge(plan Plan, toldDiverged bool) (Verdict, string) {
	switch {
	case len(plan.Steps) > 0 && len(plan.Residual) == 0:
		return Complete, "git confirms every declared step"
	case len(plan.Residual)+len(plan.Commits)+len(plan.Files)+len(plan.Salvaged) == 0:
		return Unresumable, "the run declared no goal or steps, and left no commits or files"
	case len(plan.Diverging) > 0:
		newest := plan.Diverging[0]
		return Diverged, fmt.Sprintf("commit %s (%q), which is not known to be the run's, changed the remaining steps' regions",
			phrase.ShortSHA(newest.SHA), newest.Subject)
	case toldDiverged:
		return Diverged, "the caller says that the work has diverged"
	case len(plan.Steps) > 0:
		return Resumable, fmt.Sprintf("%d of %s verified; continue with %s", len(plan.Verified), phrase.Count(len(plan.Steps), "step"), plan.Residual[0])
	case plan.Goal != "":
		return Resumable, "no steps were declared; continue with the goal"
	}
	return Resumable, "the run declared nothing, but left work behind"
}

func brief(commits []*ledger.Commit) (listed []Commit) {
	for _, commit := range commits[:min(len(commits), maxListed)] {
		listed = append(listed, Commit{SHA: commit.SHA, Subject: commit.Subject})
	}
	return listed
}
