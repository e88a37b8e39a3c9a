package resume

import (
	"fmt"
	"testing"

	"dosd/ledger"
)

// declared makes the facts of a run with steps a, b, …, each verified by the commit given, if any.
func declared(shas ...string) Facts {
	facts := Facts{Run: &ledger.Run{Goal: "goal", StartSHA: "start"}, Confirmed: ledger.Confirmed{StartInBranch: true}}
	for i, sha := range shas {
		step := ledger.Step{ID: string(rune('a' + i))}
		facts.Run.Steps, facts.Confirmed.Steps = append(facts.Run.Steps, step), append(facts.Confirmed.Steps, ledger.Checked{Step: step, SHA: sha})
	}
	return facts
}

func TestMake(t *testing.T) {
	diverged, rewritten, complete := declared("1", ""), declared(""), declared("1", "2")
	diverged.Confirmed.Diverging = []*ledger.Commit{{SHA: "rival"}}
	rewritten.Confirmed.StartInBranch = false
	complete.ToldDiverged = true
	for want, facts := range map[string]Facts{
		`UNRESUMABLE 4 at "" after [] with []`:        {},
		`UNRESUMABLE 4 at "x" after [] with []`:       {Run: &ledger.Run{StartSHA: "x"}, Confirmed: ledger.Confirmed{StartInBranch: true}},
		`RESUMABLE 0 at "" after [] with []`:          {Run: &ledger.Run{}, Wrote: map[string]ledger.Versions{"a.go": nil}},
		`RESUMABLE 0 at "start" after [] with [goal]`: declared(),
		`RESUMABLE 0 at "1" after [a] with [b c]`:     declared("1", "", "3"),
		`RESUMABLE 0 at "" after [] with [a]`:         rewritten,
		`DIVERGED 3 at "1" after [a] with [b]`:        diverged,
		`COMPLETE 0 at "2" after [a b] with []`:       complete,
	} {
		plan := Make(facts)
		if got := fmt.Sprintf("%s %d at %q after %v with %v", plan.Verdict, plan.Verdict.ExitCode(), plan.ResumeSHA, plan.Verified, plan.Residual); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
