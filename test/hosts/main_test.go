//go:build hosts && linux

// Package hosts_test proves dosd with the real agent hosts. Run it with `make test-hosts`.
package hosts_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dosd/client"
	"dosd/lease"
	"dosd/test/rig"
	"dosd/test/world"
)

func TestMain(m *testing.M) { rig.MainWith(func() int { return world.Main(m) }) }

// machine has had nothing but `dos init` and each host's trust step.
type machine struct {
	*rig.Machine
	*world.World
	dir string
}

func newMachine(t *testing.T, hosts ...*rig.Host) *machine {
	t.Parallel()
	r := rig.New(t)
	m := &machine{Machine: r, dir: r.Repo.Dir, World: &world.World{
		T: t, Repo: r.Repo, Home: r.Home, StateDir: world.StateDir(r.Home), Env: world.Env(r.Home),
	}}
	t.Cleanup(func() {
		if err := world.Close(r.Home); err != nil {
			t.Error(err)
		}
	})
	m.Dos(0, "init", "--hooks", "auto")
	for _, host := range hosts {
		m.Trust(host, m.dir)
	}
	r.Repo.Commit("Wire dosd", nil)
	return m
}

func eachHost(t *testing.T, hosts []*rig.Host, test func(*machine, *rig.Host)) {
	t.Parallel()
	for _, host := range hosts {
		t.Run(host.Name, func(t *testing.T) { test(newMachine(t, host), host) })
	}
}

func (m *machine) open(host *rig.Host) *rig.Conversation { return m.Open(host, m.dir) }

// wantFile takes "" for a file that must not exist.
func (m *machine) wantFile(path, want string) {
	m.T.Helper()
	if got, _ := os.ReadFile(filepath.Join(m.dir, path)); string(got) != want {
		m.T.Errorf("%s holds %q, want %q", path, got, want)
	}
}

// wantHeard fails unless the model heard text exactly that often.
func (m *machine) wantHeard(heard, text string, times int) {
	m.T.Helper()
	if got := strings.Count(heard, text); got != times {
		m.T.Errorf("the model heard %q %d times, want %d; it ended with:\n%s", text, got, times, heard[max(0, len(heard)-2500):])
	}
}

func (m *machine) leases() []lease.View {
	return world.JSON[[]lease.View](m.World, 0, "lease", "list")
}

// holder returns the run that holds a glob, or "".
func (m *machine) holder(glob string) string {
	for _, held := range m.leases() {
		if slices.Contains(held.Tree, glob) {
			return held.RunID
		}
	}
	return ""
}

func (m *machine) runOf(c *rig.Conversation) string {
	m.T.Helper()
	runs := world.JSON[[]client.RunSummary](m.World, 0, "run", "list")
	at := slices.IndexFunc(runs, func(run client.RunSummary) bool { return run.Session == c.ID })
	if at < 0 {
		m.T.Fatalf("no run for conversation %s in %+v", c.ID, runs)
	}
	return runs[at].RunID
}

func (m *machine) wantHolder(glob string, c *rig.Conversation) {
	m.T.Helper()
	if got, want := m.holder(glob), m.runOf(c); got != want {
		m.T.Errorf("%s is held by %q, want %s", glob, got, want)
	}
}

// wantNothingRefused reads the event log, which has even what no model was told.
func (m *machine) wantNothingRefused() {
	m.T.Helper()
	events, err := client.Events.Call(m.T.Context(), m.Client(), client.EventsParams{Origin: client.Origin{Workspace: m.dir}, Limit: 10_000})
	if err != nil {
		m.T.Fatal(err)
	}
	for _, event := range events {
		if event.ReasonClass != "" || event.Kind == "lease.breached" {
			m.T.Errorf("%s: %s", event.Kind, event.Detail)
		}
	}
}
