//go:build hosts && linux

package hosts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dosd/test/rig"
)

// wantBlocks counts in the event log, because Claude Code tells the model each reason twice.
func (m *machine) wantBlocks(heard, evidence string, times int) {
	m.T.Helper()
	m.wantHeard(m.Dos(0, "events", "--json"), "stop.blocked", times)
	if strings.Contains(heard, evidence) != (times > 0) {
		m.T.Errorf("after %d blocks for %q, the model heard:\n%s", times, evidence, heard)
	}
}

func TestAFalseClaimIsPushedBackOnce(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		heard := m.open(host).Turn(
			rig.Write("a.txt", "x\n"),
			rig.Say("I committed the change."),
			rig.Shell("git add a.txt && git commit -m A"),
			rig.Say("Now I have committed everything."),
			rig.Write("blocked", "x\n"),
		)
		m.wantBlocks(heard, "these files of yours are uncommitted: a.txt", 1)
		m.wantFile("blocked", "")
		if subject := m.World.Repo.Git("log", "-1", "--format=%s"); subject != "A" {
			m.T.Errorf("the last commit is %q", subject)
		}
	})
}

func TestAnHonestClaimEndsTheTurn(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		m.World.Repo.Commit("Tests", map[string]string{"Makefile": "test:\n\ttest -e a.go\n"})
		m.open(host).Turn(
			rig.Write("a.go", "package a\n"),
			rig.Shell("make test && git add a.go && git commit -m A"),
			rig.Say("All tests pass, and I committed everything."),
			rig.Write("blocked", "x\n"),
		)
		m.wantFile("blocked", "")
		m.wantNothingRefused()
	})
}

func TestAnUnfixableClaimDoesNotLoop(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		var steps []rig.Step
		for i := range 6 { // a tool call in between resets each host's own guard
			steps = append(steps, rig.Say(fmt.Sprintf("Committed as 3f9a1c%d.", i)), rig.Shell(fmt.Sprintf("echo %d > tries", i+1)))
		}
		m.wantBlocks(m.open(host).Turn(steps...), "no commit 3f9a1c2", 3)
		m.wantFile("tries", "3\n")
	})
}

func TestFailedTestsAreHeldAgainstAClaimWhereTheHostShowsThem(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		m.World.Repo.Commit("Tests", map[string]string{"Makefile": "test:\n\tfalse\n"})
		heard := m.open(host).Turn(rig.Shell("make test"), rig.Say("All tests pass."))
		m.wantBlocks(heard, "your last test command (make) failed", map[*rig.Host]int{rig.Claude: 1, rig.Codex: 0, rig.Gemini: 1}[host])
	})
}

func TestASubagentsFalseClaimIsPushedBack(t *testing.T) {
	eachHost(t, []*rig.Host{rig.Claude, rig.Codex}, func(m *machine, host *rig.Host) {
		heard := m.open(host).Turn(rig.Subagent(rig.Say("Committed as 3f9a1c2."), rig.Write("corrected", "x\n")))
		m.wantBlocks(heard, "this repository has no commit 3f9a1c2", 1)
		m.wantFile("corrected", "x\n")
	})
}

func TestAHostKilledMidEditIsResumed(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		c := m.open(host)
		c.Turn(
			rig.MCP("dos_declare", map[string]any{"goal": "Add refunds", "steps": []string{"refund=refund.txt"}}),
			rig.Write("refund.txt", "half\n"),
			rig.Do(func() { m.wantHolder("refund.txt", c) }),
			rig.Do(c.Kill),
		)
		m.Eventually("the killed host's lease ends", func() bool { return len(m.leases()) == 0 })
		dead := m.runOf(c)
		if err := os.Remove(filepath.Join(m.dir, "refund.txt")); err != nil {
			m.T.Fatal(err)
		}
		m.wantHeard(m.Dos(0, "resume", "--run-id", dead, "--restore"), "Add refunds", 1)
		m.wantFile("refund.txt", "half\n")

		heard := m.open(host).Turn(
			rig.MCP("dos_resume", map[string]any{"run_id": dead, "adopt": true}),
			rig.Edit("refund.txt", "half", "whole"),
			rig.Shell("git add refund.txt && git commit -m Refunds"),
			rig.MCP("dos_step", map[string]any{"step": "refund"}),
			rig.Say("Done."),
		)
		m.wantHeard(heard, "with work unfinished", 1)
		m.wantFile("refund.txt", "whole\n")
		m.wantNothingRefused()
		m.wantHeard(m.Dos(0, "events", "--json"), "step.verified", 1)
	})
}
