package ledger

import (
	"slices"
	"strings"
	"testing"

	"dosd/lease"
)

// branchOf chains commits, given oldest first, into a history.
func branchOf(commits ...Commit) History {
	history := History{Start: "start", Tip: "start"}
	for _, commit := range commits {
		commit.Parents, history.Tip = []string{history.Tip}, commit.SHA
		history.Commits = slices.Insert(history.Commits, 0, &commit)
	}
	return history
}

func edit(sha, path, before, after string, reverts ...string) Commit {
	return Commit{SHA: sha, Changes: []Change{{path, before, after}}, Reverts: reverts}
}

func TestWhatVerifiesAStep(t *testing.T) {
	work := edit("aaaaaaa1", "api/a.go", "v1", "v2")
	revert := edit("bbbbbbb1", "api/a.go", "v2", "v3", "aaaaaaa")
	rebased := branchOf(edit("ccccccc1", "api/a.go", "v1", "v2"))
	rebased.Rewritten = map[string]string{work.SHA: "ccccccc1"}
	for name, c := range map[string]struct {
		history  History
		sha, why string
	}{
		"its commit":        {branchOf(work), work.SHA, ""},
		"built upon":        {branchOf(work, edit("ddddddd1", "api/a.go", "v2", "v3")), work.SHA, ""},
		"rebased":           {rebased, "ccccccc1", ""},
		"dropped":           {branchOf(), "", "not in the run's branch"},
		"empty":             {branchOf(Commit{SHA: work.SHA}), "", "changes nothing"},
		"elsewhere":         {branchOf(edit(work.SHA, "web/a.js", "", "v1")), "", "changes nothing in api/"},
		"reverted":          {branchOf(work, revert), "", "reverted by bbbbbbb"},
		"reverted twice":    {branchOf(work, revert, edit("eeeeeee1", "api/a.go", "v3", "v2", revert.SHA)), work.SHA, ""},
		"undone in silence": {branchOf(work, edit("ddddddd1", "api/a.go", "v2", "v1")), "", "reverted by a later commit"},
	} {
		run := &Run{Steps: []Step{{ID: "api", Region: lease.Beneath("api")}}, Claims: []Claim{{Step: "api", Mark: Mark{SHA: work.SHA}}}}
		if got := Confirm(run, nil, c.history).Steps[0]; got.SHA != c.sha || !strings.Contains(got.Why, c.why) {
			t.Errorf("%s: got %q (%s), want %q (%s)", name, got.SHA, got.Why, c.sha, c.why)
		}
	}
}

func TestOnlyOthersCommitsInRemainingRegionsDiverge(t *testing.T) {
	run := &Run{Steps: []Step{{ID: "web", Region: lease.Beneath("web")}, {ID: "anywhere"}}}
	confirmed := Confirm(run, map[string]Versions{"web/own.js": {"mine"}}, branchOf(
		edit("carried", "web/own.js", "", "mine"), edit("unrelated", "api/a.go", "", "v1"), edit("rival", "web/own.js", "mine", "theirs"),
	))
	if len(confirmed.Own) != 1 || len(confirmed.Others) != 2 || len(confirmed.Diverging) != 1 || confirmed.Diverging[0].SHA != "rival" {
		t.Errorf("got %+v", confirmed)
	}
}
