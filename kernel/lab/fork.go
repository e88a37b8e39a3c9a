package lab

import (
	"fmt"
	"slices"
	"time"

	"dosd/kernel"
)

// maxChecks is how many different commands' results a fork remembers.
const maxChecks = 16

// Fork is a directory in which one idea is tried.
type Fork struct {
	Path       string `json:"path"`
	Hypothesis string `json:"hypothesis,omitempty"`
	// Diagnosis is set if the fork is one of a diagnosis's.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	// StartTree is its first content, and BaseTree what a merge counts its changes from. They differ for a fork of a fork.
	StartTree string `json:"start_tree"`
	BaseTree  string `json:"base_tree"`

	// The rest follows from the records in the fork; see [Record.Observe].
	Active time.Time `json:"active"`
	// Latest is the snapshot of the record's tree.
	Latest string `json:"latest"`
	// Checks holds each command's latest result, the newest last.
	Checks    []Check `json:"checks,omitempty"`
	Merged    bool    `json:"merged,omitempty"`
	Discarded bool    `json:"discarded,omitempty"`
}

// Check is an execution in brief.
type Check struct {
	ID string `json:"id"`
	Recipe
	Verdict     string   `json:"verdict"`
	Passed      bool     `json:"passed"`
	Tree        string   `json:"tree"`
	TreeAfter   string   `json:"tree_after,omitempty"`
	ProbeEdited []string `json:"probe_edited,omitempty"`
}

func (c Check) saw(tree string) bool { return c.Tree == tree || c.TreeAfter == tree }

// WithCheck returns checks with an execution's result in place of its command's earlier one.
func WithCheck(checks []Check, r *Record) []Check {
	e := r.Exec
	checks = slices.DeleteFunc(checks, func(c Check) bool { return slices.Equal(c.Command, e.Command) })
	return append(checks, Check{
		ID: r.ID, Recipe: e.Recipe, Verdict: e.Verdict(), Passed: e.Passed(), Tree: r.Tree, TreeAfter: e.TreeAfter, ProbeEdited: e.ProbeEdited,
	})
}

// Observe brings a fork's record up to date with a new record in it.
func (r *Record) Observe(news *Record) {
	f := r.Fork
	f.Active = news.At
	switch {
	case news.Exec != nil:
		if f.Checks = WithCheck(f.Checks, news); len(f.Checks) > maxChecks {
			oldest := slices.IndexFunc(f.Checks, func(c Check) bool { return !f.isProbe(c) })
			f.Checks = slices.Delete(f.Checks, oldest, oldest+1)
		}
	case news.Snapshot == nil:
	case news.Snapshot.Cause == Merged:
		f.Merged = true
	default:
		r.Tree, f.Latest = news.Tree, news.ID
		f.Discarded = f.Discarded || news.Snapshot.Cause == Discarded
	}
}

func (f *Fork) isProbe(c Check) bool {
	return f.Diagnosis != nil && slices.Equal(c.Command, f.Diagnosis.Probe.Command)
}

// deciding returns the result that speaks for the fork: its probe's, or without
// a probe the latest, unless another command failed on the same files.
func (f *Fork) deciding() *Check {
	at := slices.IndexFunc(f.Checks, f.isProbe)
	if last := len(f.Checks) - 1; f.Diagnosis == nil && last >= 0 {
		if at = slices.IndexFunc(f.Checks, func(c Check) bool { return !c.Passed && c.saw(f.Checks[last].Tree) }); at < 0 {
			at = last
		}
	}
	if at < 0 {
		return nil
	}
	return &f.Checks[at]
}

// Status is what the recorded executions say of a hypothesis.
type Status string

// The statuses.
const (
	// Untested means that the deciding command has not run on the files as last seen, or they hold no change.
	Untested  Status = "untested"
	Supported Status = "supported"
	Refuted   Status = "refuted"
	// Suspect means that the probe passed, but in a fork that changed the probe's own files.
	Suspect Status = "suspect"
)

// Status judges a fork's hypothesis. A refutation stands until the command is run again.
func (r *Record) Status() Status {
	switch check := r.Fork.deciding(); {
	case check == nil || check.Tree == r.Fork.StartTree:
		return Untested
	case !check.Passed:
		return Refuted
	case !check.saw(r.Tree):
		return Untested
	case len(check.ProbeEdited) > 0:
		return Suspect
	}
	return Supported
}

// Refusal is a typed no. Its zero value is no refusal.
type Refusal struct {
	ReasonClass string `json:"reason_class,omitempty"`
	Reason      string `json:"reason,omitempty"`
	// Paths are the files in conflict, or in the way.
	Paths    []string        `json:"paths,omitempty"`
	Conflict *kernel.Blocker `json:"conflict,omitempty"`
}

// Refuse words a refusal.
func Refuse(token, format string, args ...any) Refusal {
	return Refusal{ReasonClass: token, Reason: fmt.Sprintf(format, args...)}
}

// Refused reports whether there is a refusal.
func (r Refusal) Refused() bool { return r.ReasonClass != "" }

// Interpretation says what to do about the refusal.
func (r Refusal) Interpretation() string {
	reason, _ := kernel.BuiltInReasons().Find(r.ReasonClass)
	return "STOP. " + reason.Fix
}

// MergeChecks returns what must pass on the merged tree before a fork, whose
// files are now tree, may merge. A named check needs no earlier result, but
// never stands in for the probe.
func (r *Record) MergeChecks(tree string, named Recipe) ([]Recipe, Refusal) {
	f := r.Fork
	if tree == f.BaseTree {
		return nil, Refuse(kernel.LabNothingToMerge, "fork %s has changed no file", r.Name)
	}
	if len(named.Command) > 0 {
		if f.Diagnosis == nil || slices.Equal(named.Command, f.Diagnosis.Probe.Command) {
			return []Recipe{named}, Refusal{}
		}
		return []Recipe{f.Diagnosis.Probe, named}, Refusal{}
	}
	switch check := f.deciding(); {
	case check == nil && f.Diagnosis != nil:
		return nil, Refuse(kernel.LabNoEvidence, "the probe `%s` has not been run in fork %s", f.Diagnosis.Probe.Command, r.Name)
	case check == nil:
		return nil, Refuse(kernel.LabNoEvidence, "nothing has been run in fork %s, and no check was named", r.Name)
	case !check.saw(tree):
		return nil, Refuse(kernel.LabStaleEvidence, "fork %s has changed since `%s` %s in %s", r.Name, check.Command, check.Verdict, check.ID)
	case !check.Passed:
		return nil, Refuse(kernel.LabCheckFailed, "`%s` %s in fork %s (%s)", check.Command, check.Verdict, r.Name, check.ID)
	default:
		return []Recipe{check.Recipe}, Refusal{}
	}
}

// Baseline returns, from the results on the present files, the one in which a
// probe failed. With no probe named, that is the latest failure.
func Baseline(checks []Check, probe Command) (Check, Refusal) {
	for _, check := range slices.Backward(checks) {
		switch named := slices.Equal(check.Command, probe); {
		case named && check.Passed:
			return check, Refuse(kernel.LabProbePasses, "the probe `%s` passed on the present files (%s), so it does not show the problem", probe, check.ID)
		case named || len(probe) == 0 && !check.Passed:
			return check, Refusal{}
		}
	}
	return Check{}, Refuse(kernel.LabNoEvidence, "dos has not seen the probe fail on the present files; run it first with dos_exec on %q, or `dos lab exec . -- PROBE`", Here)
}
