//go:build hosts && linux

package rig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dosd/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func each(t *testing.T, hosts []*rig.Host, test func(*testing.T, *rig.Machine, *rig.Host)) {
	for _, host := range hosts {
		t.Run(host.Name, func(t *testing.T) { test(t, rig.New(t), host) })
	}
}

func open(m *rig.Machine, host *rig.Host) *rig.Conversation {
	m.Trust(host, m.Repo.Dir)
	return m.Open(host, m.Repo.Dir)
}

// wantFile takes "" for a file that must not exist.
func wantFile(t *testing.T, m *rig.Machine, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(filepath.Join(m.Repo.Dir, path)); string(got) != want {
		t.Errorf("%s holds %.80q, want %.80q", path, got, want)
	}
}

func TestStepsSubagentsAndReopening(t *testing.T) {
	each(t, append(rig.Hosts(), rig.CodexExec), func(t *testing.T, m *rig.Machine, host *rig.Host) {
		c := open(m, host)
		heard := c.Turn(
			rig.Write("a", "one\n"),
			rig.Do(func() { wantFile(t, m, "a", "one\n") }),
			rig.Edit("a", "one", "two"),
			rig.Subagent(rig.Write("b", "from the subagent\n")),
			rig.Shell("tr a-z A-Z < b"),
			rig.Say("The model's own words."),
		)
		wantFile(t, m, "a", "two\n")
		if !strings.Contains(heard, "FROM THE SUBAGENT") || strings.Contains(heard, "The model's own words.") {
			t.Errorf("the model heard:\n%s", heard)
		}
		c.Close()
		again := c.Reopen()
		again.Turn(rig.Write("a", "three\n"))
		wantFile(t, m, "a", "three\n")
		if c.ID == "" || !strings.Contains(again.Output(), c.ID) {
			t.Errorf("conversation %q was not reopened:\n%s", c.ID, again.Output())
		}
	})
}

func TestKillEndsTheTurn(t *testing.T) {
	each(t, rig.Hosts(), func(t *testing.T, m *rig.Machine, host *rig.Host) {
		c := open(m, host)
		c.Turn(rig.Write("before", "x\n"), rig.Do(c.Kill), rig.Write("after", "x\n"))
		wantFile(t, m, "before", "x\n")
		wantFile(t, m, "after", "")
	})
}

func TestClearStartsAnotherConversation(t *testing.T) {
	each(t, []*rig.Host{rig.Claude, rig.Codex}, func(t *testing.T, m *rig.Machine, host *rig.Host) {
		c := open(m, host)
		c.Turn()
		first := c.ID
		c.Clear()
		c.Turn(rig.Write("a", "x\n"))
		wantFile(t, m, "a", "x\n")
		if c.ID == first || c.ID == "" {
			t.Errorf("the id went from %q to %q", first, c.ID)
		}
	})
}

func TestConversationsInterleave(t *testing.T) {
	m := rig.New(t)
	first, claude := open(m, rig.Codex), open(m, rig.Claude)
	second := first.Sibling(m.Repo.Dir)
	first.Turn(
		rig.Shell("echo 1 >> order; echo $PPID > parent"),
		rig.Do(func() {
			second.Turn(rig.Shell(`test $PPID = "$(cat parent)" && echo 2 >> order`))
			claude.Turn(rig.Shell("echo 3 >> order"))
		}),
		rig.Shell("echo 4 >> order"),
	)
	wantFile(t, m, "order", "1\n2\n3\n4\n")
}
