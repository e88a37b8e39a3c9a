//go:build hosts && linux

package hosts_test

import (
	"os"
	"path/filepath"
	"testing"

	"dosd/client"
	"dosd/kernel"
	"dosd/liveness"
	"dosd/test/rig"
	"dosd/test/world"
)

const denied = "is being edited by another agent"

func TestCollisionsAreDeniedAndTheHolderIsNot(t *testing.T) {
	eachHost(t, append(rig.Hosts(), rig.CodexExec), func(m *machine, host *rig.Host) {
		first := m.open(host)
		heard := first.Turn(
			rig.Write("a.txt", "first\n"),
			rig.Do(func() {
				heard := m.open(host).Turn(
					rig.Write("a.txt", "second\n"), rig.Shell("echo second >> a.txt"), rig.Shell("git stash -u"), rig.Write("b.txt", "second\n"),
				)
				m.wantHeard(heard, "Others are working in this checkout", 1)
				m.wantHeard(heard, "a.txt "+denied+", "+m.runOf(first), 2)
				m.wantHeard(heard, "would discard, hide or displace", 1)
				m.wantFile("a.txt", "first\n")
				m.wantFile("b.txt", "second\n")
			}),
			rig.Edit("a.txt", "first", "first again"),
			rig.Shell("echo and again >> a.txt"),
		)
		m.wantHeard(heard, "dosd:", 0)
		m.wantFile("a.txt", "first again\nand again\n")
	})
}

func TestMCPShellAndHooksAgreeOnIdentity(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		first, second := m.open(host), m.open(host)
		first.Turn(
			rig.MCP("dos_acquire", map[string]any{"tree": []string{"api/**"}}),
			rig.Shell(filepath.Join(world.BinDir, "dos")+" lease acquire --tree 'web/**'"),
			rig.Write("api/a.txt", "first\n"),
			rig.Write("web/a.txt", "first\n"),
			rig.Do(func() {
				m.wantHolder("api/**", first)
				m.wantHolder("web/**", first)
				heard := second.Turn(rig.Write("api/b.txt", "second\n"), rig.MCP("dos_acquire", map[string]any{"tree": []string{"web/**"}}))
				m.wantHeard(heard, "api/b.txt is leased by "+m.runOf(first), 1)
				m.wantHolder("web/**", first)
			}),
		)
		m.wantFile("api/a.txt", "first\n")
		m.wantFile("web/a.txt", "first\n")
		m.wantFile("api/b.txt", "")
	})
}

func TestClaudeAndCodexContend(t *testing.T) {
	m := newMachine(t, rig.Claude, rig.Codex)
	claude, codex := m.open(rig.Claude), m.open(rig.Codex)
	claude.Turn(rig.Write("a.txt", "claude\n"))
	m.wantHeard(codex.Turn(rig.Write("a.txt", "codex\n"), rig.Write("b.txt", "codex\n")), denied, 1)
	heard := claude.Turn(rig.Write("b.txt", "claude\n"), rig.Shell("git add -A"), rig.Shell("git add a.txt && git commit -m A -- a.txt"))
	m.wantHeard(heard, denied, 1)
	m.wantHeard(heard, "Instead: `git add -- a.txt`", 1)
	m.wantHeard(codex.Turn(rig.Write("a.txt", "codex\n")), denied, 0)
	m.wantFile("a.txt", "codex\n")
	m.wantFile("b.txt", "codex\n")
}

func TestCodexConversationsInOneProcessAreTwoAgents(t *testing.T) {
	m := newMachine(t, rig.Codex)
	first := m.open(rig.Codex)
	second := first.Sibling(m.dir)
	first.Turn(rig.Write("a.txt", "first\n"), rig.MCP("dos_acquire", map[string]any{"tree": []string{"api/**"}}))
	heard := second.Turn(rig.Write("a.txt", "second\n"), rig.Write("api/a.txt", "second\n"), rig.Write("b.txt", "second\n"))
	m.wantHeard(heard, denied, 1)
	m.wantHeard(heard, "is leased by", 1)

	first.Clear()
	m.wantHeard(first.Turn(rig.Edit("a.txt", "first", "cleared")), denied, 0)
	m.wantHolder("a.txt", first)
	m.wantHolder("b.txt", second)

	first.Kill()
	m.Eventually("both conversations' leases end with the process", func() bool { return len(m.leases()) == 0 })
}

func TestCodexShellPatchIsOneWrite(t *testing.T) {
	m := newMachine(t, rig.Codex)
	m.open(rig.Codex).Turn(
		rig.Shell("apply_patch <<'P'\n*** Begin Patch\n*** Add File: a.txt\n+x\n*** End Patch\nP"),
		rig.Edit("a.txt", "no such line", "y"),
		rig.Shell("git add a.txt && git commit -m A"),
		rig.Do(func() { m.Eventually("the commit frees the file", func() bool { return len(m.leases()) == 0 }) }),
	)
	m.wantFile("a.txt", "x\n")
}

func TestAHostWorksWhenTheDaemonCannotStart(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		if err := os.WriteFile(filepath.Join(m.World.Home, ".local"), nil, 0o600); err != nil {
			m.T.Fatal(err)
		}
		m.open(host).Turn(rig.Write("a.txt", "x\n"), rig.Shell("echo y > b.txt"), rig.Say("Committed as 3f9a1c2."), rig.Write("blocked", "x\n"))
		m.wantFile("a.txt", "x\n")
		m.wantFile("b.txt", "y\n")
		m.wantFile("blocked", "")
	})
}

func TestAnOrdinaryDayMeetsNoRefusal(t *testing.T) {
	eachHost(t, rig.Hosts(), func(m *machine, host *rig.Host) {
		c := m.open(host)
		heard := c.Turn(
			rig.Write("a.txt", "one\n"),
			rig.Subagent(rig.Edit("a.txt", "one", "two"), rig.Write("b.txt", "one\n")),
			rig.Subagent(rig.Edit("b.txt", "one", "two")),
			rig.Do(func() { m.World.Repo.Write("a.txt", "from the editor\n") }),
			rig.Shell("cat a.txt"),
			rig.Edit("a.txt", "from the editor", "three"),
			rig.Shell("git stash -u && git stash pop"),
			rig.Do(func() {
				m.open(host).Turn(rig.Shell("cat a.txt; git status"), rig.Write("c.txt", "tab\n"), rig.Shell("git add c.txt && git commit -m C"))
			}),
		)
		m.wantHeard(heard, "was changed", 1)
		if host != rig.Gemini {
			c.Clear()
			c.Turn(rig.Shell("echo cleared >> a.txt"), rig.Do(func() { m.wantHolder("b.txt", c) }))
		}
		run := m.runOf(c)
		c.Close()
		again := c.Reopen()
		again.Turn(
			rig.Edit("b.txt", "two", "reopened"),
			rig.Do(func() {
				if holder := m.holder("a.txt"); holder != run {
					m.T.Errorf("after reopening, a.txt is held by %q, want %s", holder, run)
				}
			}),
			rig.Shell("git add -A && git commit -m All"),
			rig.Say("I committed everything."),
		)
		m.wantFile("b.txt", "reopened\n")
		if status := m.World.Repo.Git("status", "--porcelain"); status != "" {
			m.T.Errorf("left uncommitted:\n%s", status)
		}
		m.wantNothingRefused()
		for _, other := range rig.Hosts() {
			m.Trust(other, m.dir)
		}
		m.Dos(0, "doctor")
	})
}

func TestHooksRunFromASubdirectoryAndAWorktree(t *testing.T) {
	eachHost(t, []*rig.Host{rig.Claude, rig.Codex}, func(m *machine, host *rig.Host) {
		m.World.Repo.Commit("Add a package", map[string]string{"pkg/doc.txt": "x\n"})
		side := filepath.Join(m.T.TempDir(), "side")
		m.World.Repo.Git("worktree", "add", side)
		m.open(host).Turn(rig.Write("pkg/a.txt", "root\n"))
		m.wantHeard(m.Open(host, filepath.Join(m.dir, "pkg")).Turn(rig.Write("a.txt", "below\n")), denied, 1)
		heard := m.Open(host, side).Turn(rig.Write("pkg/a.txt", "side\n"), rig.Shell("echo side > "+filepath.Join(m.dir, "pkg/a.txt")))
		m.wantHeard(heard, "expect a conflict when the two are merged", 1)
		m.wantHeard(heard, denied, 1)
		m.wantFile("pkg/a.txt", "root\n")
	})
}

func TestCodexsSandboxIsPointedToMCP(t *testing.T) {
	m := newMachine(t, rig.CodexExec)
	daemon := m.Client()
	before, err := client.DaemonStatus.Call(t.Context(), daemon, client.None{})
	c := m.open(rig.CodexExec)
	heard := c.Turn(
		rig.Shell(filepath.Join(world.BinDir, "dos")+" lease acquire --tree 'web/**'"),
		rig.MCP("dos_acquire", map[string]any{"tree": []string{"api/**"}}),
		rig.Do(func() { m.wantHolder("api/**", c) }),
	)
	m.wantHeard(heard, "use the dos_* MCP tools", 1)
	if after, _ := client.DaemonStatus.Call(t.Context(), daemon, client.None{}); err != nil || after.PID != before.PID {
		t.Errorf("the daemon went from %d to %d: %v", before.PID, after.PID, err)
	}
}

func TestClaudeIsBusyWhileABackgroundTaskRuns(t *testing.T) {
	m := newMachine(t, rig.Claude)
	c := m.open(rig.Claude)
	verdict := func() liveness.Verdict {
		return world.JSON[kernel.Status](m.World, 0, "status", m.runOf(c)).Liveness.Verdict
	}
	gate := filepath.Join(m.World.Home, "gate")
	m.Run(m.Command("mkfifo", gate))
	c.Turn(rig.Tool("Bash", map[string]any{"command": "cat " + gate, "run_in_background": true}))
	if got := verdict(); got != liveness.Advancing {
		t.Errorf("with its task running, the run is %s", got)
	}
	if err := os.WriteFile(gate, nil, 0); err != nil {
		t.Fatal(err)
	}
	m.Eventually("the run is idle once its task has ended", func() bool { return verdict() == liveness.Idle })
}
