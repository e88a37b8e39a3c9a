package lab

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dosd/internal/phrase"
)

// Summary describes a record in one line. What someone said is in quotes.
func (r *Record) Summary() string {
	var parts []string
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	switch r.Kind() {
	case SnapshotKind:
		add(r.Name != "", "%.80q", r.Name)
		add(r.Name == "", "%s", r.Snapshot.Cause)
		add(r.Snapshot.Claim != "", "%.120q", r.Snapshot.Claim)
	case ForkKind:
		add(r.Name != r.ID, "%s", r.Name)
		add(true, "%s", r.Status())
		add(r.Fork.Merged, "merged")
		add(r.Fork.Discarded, "discarded")
		add(r.Fork.Hypothesis != "", "%.120q", r.Fork.Hypothesis)
	case ExecKind:
		add(true, "`%.120s` %s on %s", r.Exec.Command, r.Exec.Verdict(), r.Exec.On)
		add(r.Exec.Replays != "", "replaying %s", r.Exec.Replays)
		add(len(r.Exec.ProbeEdited) > 0, "with %s edited", phrase.List(r.Exec.ProbeEdited, 3))
	case DiagnosisKind:
		add(true, "%.120q, shown by %s", r.Diagnosis.Problem, r.Diagnosis.Baseline)
	case DecisionKind:
		add(true, "%.120q", r.Decision.Claim.Title)
		for _, cited := range r.Decision.Evidence {
			add(true, "cites %s", cited.ID)
		}
	}
	return strings.Join(parts, ", ")
}

// Lineage is the tree of attempts.
type Lineage struct {
	// Tree is the drawing, one line for each record.
	Tree         []string     `json:"tree"`
	Trajectories []Trajectory `json:"trajectories"`
}

// Trajectory is how one command has fared in one fork or checkout.
type Trajectory struct {
	Where   string  `json:"where"`
	Command Command `json:"command"`
	// LastGood is the last snapshot on which it passed, and FirstBad the first after that on which it failed.
	LastGood string `json:"last_good,omitempty"`
	FirstBad string `json:"first_bad,omitempty"`
	// Stuck means that its last three results are one and the same failure.
	Stuck bool `json:"stuck,omitempty"`
	// Circling means that the files have come back to content on which it had already failed.
	Circling bool `json:"circling,omitempty"`
}

// Trace draws records, given oldest first. One whose parent is not among them is a root.
func Trace(records []*Record) Lineage {
	known, children := map[string]*Record{}, map[string][]*Record{}
	for _, r := range records {
		parent := ""
		if known[r.Parent] != nil {
			parent = r.Parent
		}
		known[r.ID], children[parent] = r, append(children[parent], r)
	}
	lineage := Lineage{Tree: []string{}, Trajectories: trajectories(records, known)}
	marks := map[string][]string{}
	for _, t := range lineage.Trajectories {
		if t.LastGood != "" && t.FirstBad != "" {
			marks[t.LastGood] = append(marks[t.LastGood], fmt.Sprintf("  [last good for `%.60s`]", t.Command))
			marks[t.FirstBad] = append(marks[t.FirstBad], fmt.Sprintf("  [first bad for `%.60s`]", t.Command))
		}
	}
	var draw func(r *Record, branch, indent string)
	draw = func(r *Record, branch, indent string) {
		lineage.Tree = append(lineage.Tree, branch+r.ID+"  "+r.Summary()+strings.Join(slices.Compact(marks[r.ID]), ""))
		for i, child := range children[r.ID] {
			if i == len(children[r.ID])-1 {
				draw(child, indent+"└─ ", indent+"   ")
			} else {
				draw(child, indent+"├─ ", indent+"│  ")
			}
		}
	}
	for _, root := range children[""] {
		draw(root, "", "")
	}
	return lineage
}

func trajectories(records []*Record, known map[string]*Record) []Trajectory {
	type line struct{ where, command string }
	lines := map[line][]*Record{}
	for _, r := range records {
		// A merge's check and a replay say nothing of how a fork or a checkout has moved.
		if r.Exec != nil && r.Exec.Replays == "" && (r.In != "" || r.Exec.ForkName == "") {
			at := line{cmp.Or(r.In, r.Checkout), r.Exec.Command.String()}
			lines[at] = append(lines[at], r)
		}
	}
	found := []Trajectory{}
	for _, at := range slices.SortedFunc(maps.Keys(lines), func(a, b line) int {
		return cmp.Compare(Number(lines[a][0].ID), Number(lines[b][0].ID))
	}) {
		t := follow(lines[at])
		if t.Where = at.where; known[at.where] != nil {
			t.Where = known[at.where].Name
		}
		found = append(found, t)
	}
	return found
}

// follow reads one command's executions in the order of their snapshots, so that an old one can be tested late.
func follow(execs []*Record) Trajectory {
	const repeats = 3
	slices.SortStableFunc(execs, func(a, b *Record) int { return cmp.Compare(Number(a.Exec.On), Number(b.Exec.On)) })
	t := Trajectory{Command: execs[0].Exec.Command}
	failedOn, streak := map[string]bool{}, 0
	for i, r := range execs {
		if r.Exec.Passed() {
			t.LastGood, t.FirstBad, t.Circling, streak = r.Exec.On, "", false, 0
			continue
		}
		if i > 0 && r.Exec.Digest != execs[i-1].Exec.Digest {
			streak = 0
		}
		streak++
		t.FirstBad = cmp.Or(t.FirstBad, r.Exec.On)
		t.Circling = failedOn[r.Tree] && (t.Circling || execs[i-1].Tree != r.Tree)
		failedOn[r.Tree] = true
	}
	t.Stuck = streak >= repeats
	return t
}
