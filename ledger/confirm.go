package ledger

import (
	"fmt"
	"slices"

	"dosd/internal/phrase"
)

// Confirmed is what git confirms of a run.
type Confirmed struct {
	// Steps follows the order of the run's steps.
	Steps []Checked
	// Own holds the run's commits, and Others everybody else's since its start; newest first.
	Own, Others []*Commit
	// Diverging holds those of Others that changed an unverified step's region.
	Diverging     []*Commit
	StartInBranch bool
}

// Checked is one step, with the commit that verifies it or else the reason that none does.
type Checked struct {
	Step
	SHA, Why string
}

// Progress counts verified steps. It has no place for a claim.
type Progress struct {
	VerifiedCount int      `json:"verified_count"`
	DeclaredCount int      `json:"declared_count"`
	VerifiedSteps []string `json:"verified_steps"`
}

// Progress counts the verified steps.
func (c Confirmed) Progress() Progress {
	verified := []string{}
	for _, step := range c.Steps {
		if step.SHA != "" {
			verified = append(verified, step.ID)
		}
	}
	slices.Sort(verified)
	return Progress{VerifiedCount: len(verified), DeclaredCount: len(c.Steps), VerifiedSteps: verified}
}

// Unverified returns the ids of the steps that git does not confirm.
func (c Confirmed) Unverified() (ids []string) {
	for _, step := range c.Steps {
		if step.SHA == "" {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

// Carries reports whether a commit holds content that a run wrote, given by path within the checkout.
func Carries(commit *Commit, wrote map[string]Versions) bool {
	return len(commit.Parents) < 2 && slices.ContainsFunc(commit.Changes, func(change Change) bool {
		return slices.Contains(wrote[change.Path], change.After)
	})
}

// Confirm checks a run's claims against its branch as it is now.
func Confirm(run *Run, wrote map[string]Versions, history History) Confirmed {
	b := index(history)
	confirmed := Confirmed{Steps: make([]Checked, len(run.Steps)), StartInBranch: history.StartInBranch}
	position := make(map[string]int, len(run.Steps))
	for i, step := range run.Steps {
		confirmed.Steps[i], position[step.ID] = Checked{Step: step, Why: "no commit has been named for it"}, i
	}
	witnessed := map[*Commit]string{}
	for _, claim := range run.Claims {
		if i, declared := position[claim.Step]; declared {
			step := &confirmed.Steps[i]
			step.SHA, step.Why = b.check(step.Step, claim.Mark, witnessed)
		}
	}
	marked := map[*Commit]bool{}
	for _, mark := range run.Marks() {
		marked[b.find(mark)] = true
	}
	for _, commit := range history.Commits {
		if marked[commit] || Carries(commit, wrote) {
			confirmed.Own = append(confirmed.Own, commit)
			continue
		}
		if history.Old[commit.SHA] {
			continue
		}
		confirmed.Others = append(confirmed.Others, commit)
		// A merge only repeats the commits that it brings in.
		if len(commit.Parents) < 2 && slices.ContainsFunc(confirmed.Steps, func(step Checked) bool {
			return step.SHA == "" && !step.Region.Empty() && len(commit.ChangesIn(step.Region)) > 0
		}) {
			confirmed.Diverging = append(confirmed.Diverging, commit)
		}
	}
	return confirmed
}

// check returns the commit that verifies a step, or why none does. witnessed
// records which step without a region each commit already stands for.
func (b branch) check(step Step, mark Mark, witnessed map[*Commit]string) (sha, why string) {
	name := "commit " + phrase.ShortSHA(mark.SHA)
	commit := b.find(mark)
	if commit == nil {
		return "", name + " is not in the run's branch"
	}
	if why := Misses(commit, step); why != "" {
		return "", why
	}
	for _, id := range []string{commit.SHA, mark.SHA} {
		if revert := b.revertOf(id); revert != nil {
			return "", name + " was reverted by " + phrase.ShortSHA(revert.SHA)
		}
	}
	if b.undone(commit.ChangesIn(step.Region)) {
		return "", "the changes of " + name + " were reverted by a later commit"
	}
	if step.Region.Empty() {
		if other, taken := witnessed[commit]; taken {
			return "", fmt.Sprintf("%s already stands for step %s; one commit verifies at most one step without a region", name, other)
		}
		witnessed[commit] = step.ID
	}
	return commit.SHA, ""
}

// Misses says why a commit can never do a step, or returns "".
func Misses(commit *Commit, step Step) string {
	switch name := "commit " + phrase.ShortSHA(commit.SHA); {
	case len(commit.Changes) == 0:
		return name + " changes nothing"
	case len(commit.ChangesIn(step.Region)) == 0:
		return name + " changes nothing in " + phrase.List(step.Region.Globs, 3)
	}
	return ""
}
