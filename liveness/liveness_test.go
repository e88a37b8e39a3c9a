package liveness

import (
	"testing"
	"time"
)

func TestJudge(t *testing.T) {
	const minute, day = time.Minute, 24 * time.Hour
	limits := Thresholds{Stall: 15 * minute, Spin: 30 * minute}
	gone := Evidence{ProcessAlive: new(false)}
	for name, c := range map[string]struct {
		facts Facts
		want  Verdict
		exit  int
	}{
		"unknown":                {Facts{}, Stalled, 4},
		"starting":               {Facts{Phase: Working}, Advancing, 0},
		"just short of both":     {Facts{Phase: Working, Silence: 15*minute - 1, Drought: 30*minute - 1}, Advancing, 0},
		"silent":                 {Facts{Phase: Working, Silence: 15 * minute, Drought: day}, Stalled, 4},
		"getting nowhere":        {Facts{Phase: Working, Drought: 30 * minute}, Spinning, 3},
		"repeating itself":       {Facts{Phase: Working, Looping: "one call"}, Spinning, 3},
		"in a long build":        {Facts{Phase: Working, Busy: true, Silence: day, Drought: day + minute}, Advancing, 0},
		"spinning before a call": {Facts{Phase: Working, Busy: true, Silence: minute, Drought: day}, Spinning, 3},
		"killed in a call":       {Facts{Phase: Working, Busy: true, Evidence: gone}, Stalled, 4},
		"waiting for a person":   {Facts{Phase: Waiting, Silence: day, Drought: day}, Idle, 0},
		"waiting for a subagent": {Facts{Phase: Waiting, Busy: true}, Advancing, 0},
		"suspended":              {Facts{Phase: Suspended, Cause: "lunch", Silence: day}, Idle, 0},
		"closed":                 {Facts{Phase: Closed, Cause: "done", Evidence: gone}, Ended, 0},
		"dead":                   {Facts{Phase: Dead, Cause: "killed"}, Stalled, 4},
	} {
		if got := Judge(c.facts, limits); got.Verdict != c.want || got.Verdict.ExitCode() != c.exit || got.Reason == "" {
			t.Errorf("%s: got %s (%q), want %s with exit %d", name, got.Verdict, got.Reason, c.want, c.exit)
		}
	}
}
