package kernel

import (
	"slices"
	"testing"
	"time"

	"dosd/lease"
	"dosd/ledger"
	"dosd/liveness"
	"dosd/resume"
)

func TestLaneFindings(t *testing.T) {
	lanes, err := NewLanes(LaneTable{
		Concurrent: []string{"api", "docs", "bare"}, Exclusive: []string{"api"}, Autopick: []string{"ghost"},
		Trees: map[string][]string{"api": {"api"}, "docs": {"*.md"}}, Aliases: map[string]string{"old": "gone"},
	}, func(globs []string) (lease.Region, error) { return lease.NewRegion(globs, lease.NothingExists) })
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		`lane "api" is both concurrent and exclusive`, `lane "bare" has no tree`,
		`autopick lane "ghost" is not declared concurrent or exclusive`, `alias "old" points to the undeclared lane "gone"`,
		`concurrent lanes "api" and "docs" overlap, as at api/x.md`,
	}
	if got := lanes.Findings(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheVocabularyOnlyGrows(t *testing.T) {
	builtIn := BuiltInReasons()
	for _, bad := range []Reason{{Token: "lane_drained", Category: misroute}, {Token: "NEW", Category: "OTHER"}, {Token: " ", Category: misroute}} {
		if _, err := builtIn.With(bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	grown, err := builtIn.With(Reason{Token: "new", Category: "misroute"})
	if check := grown.Check(" New "); err != nil || !check.Known || check.Category != misroute || builtIn.Check("NEW").Known {
		t.Errorf("got %+v, %v", check, err)
	}
}

func TestAStatusHasAPlanOnlyOnceTheRunHasStopped(t *testing.T) {
	for name, c := range map[string]struct {
		facts StatusFacts
		plan  bool
	}{
		"working":      {StatusFacts{Liveness: liveness.Facts{Phase: liveness.Working}}, false},
		"waiting":      {StatusFacts{Liveness: liveness.Facts{Phase: liveness.Waiting}}, false},
		"silent":       {StatusFacts{Liveness: liveness.Facts{Phase: liveness.Working, Silence: time.Hour}}, true},
		"suspended":    {StatusFacts{Liveness: liveness.Facts{Phase: liveness.Suspended}}, true},
		"said stopped": {StatusFacts{Liveness: liveness.Facts{Phase: liveness.Working}, Stopped: true}, true},
		"said live":    {StatusFacts{Liveness: liveness.Facts{Phase: liveness.Dead}, Stopped: true, Live: true}, false},
	} {
		c.facts.Thresholds, c.facts.Resume = liveness.Thresholds{Stall: time.Hour, Spin: time.Hour}, resume.Facts{Run: &ledger.Run{Goal: "goal"}}
		if status := Fold(c.facts); (status.Resume != nil) != c.plan {
			t.Errorf("%s: got %+v", name, status)
		}
	}
}
