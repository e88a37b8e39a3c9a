package hooks_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dosd/client"
	"dosd/kernel"
	"dosd/lease"
	"dosd/liveness"
	"dosd/test/world"
)

// The files that every world starts with.
const (
	pay  = "src/api/pay.go"
	page = "src/web/page.js"
)

// instantHandover lets an idle agent's files pass on at once.
const instantHandover = "DOSD_IDLE_HANDOVER=1ns"

// scene is a world whose daemon runs already, so that no hook spends its one second starting it.
type scene struct {
	*world.World
	daemon   *client.Client
	origin   client.Origin
	sessions int
}

func newScene(t *testing.T, env ...string) *scene {
	t.Parallel()
	w := world.New(t, env...)
	return &scene{World: w, daemon: w.Client(), origin: client.Origin{Workspace: w.Repo.Dir}}
}

func eachDialect(t *testing.T, test func(*scene, *dialect), env ...string) {
	t.Parallel()
	for _, d := range []*dialect{claude, codex, gemini} {
		t.Run(d.name, func(t *testing.T) { test(newScene(t, env...), d) })
	}
}

func (s *scene) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func call[P, R any](s *scene, method client.Method[P, R], params P) R {
	s.T.Helper()
	result, err := method.Call(s.T.Context(), s.daemon, params)
	s.must(err)
	return result
}

func (s *scene) path(name string) string { return filepath.Join(s.Repo.Dir, name) }

// wantFile takes "" for a file that must not exist.
func (s *scene) wantFile(name, want string) {
	s.T.Helper()
	if got, _ := os.ReadFile(s.path(name)); string(got) != want {
		s.T.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (s *scene) wantText(got string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.T.Errorf("want %q in %q", part, got)
		}
	}
}

func (s *scene) leases() []lease.View { return call(s, client.Leases, s.origin) }

// held lists the leased globs, sorted.
func (s *scene) held() (globs []string) {
	for _, l := range s.leases() {
		globs = append(globs, l.Tree...)
	}
	slices.Sort(globs)
	return globs
}

// awaitHeld waits until exactly these globs, sorted, are leased.
func (s *scene) awaitHeld(globs ...string) {
	s.T.Helper()
	s.Eventually("the leases are "+strings.Join(globs, " "), func() bool { return slices.Equal(s.held(), globs) })
}

func (s *scene) wantHolder(glob string, a *agent) {
	s.T.Helper()
	if leases, run := s.leases(), a.runID(); !slices.ContainsFunc(leases, func(l lease.View) bool { return l.RunID == run && slices.Contains(l.Tree, glob) }) {
		s.T.Errorf("%s does not hold %s: %+v", run, glob, leases)
	}
}

// events returns the details of the logged events of one kind, a line each.
func (s *scene) events(kind string) (details string) {
	s.T.Helper()
	for _, event := range call(s, client.Events, client.EventsParams{Origin: s.origin, Limit: 10_000}) {
		if event.Kind == kind {
			details += event.Detail + "\n"
		}
	}
	return details
}

func (s *scene) runs() []client.RunSummary {
	return call(s, client.Runs, client.RunsParams{Origin: s.origin, All: true}).Runs
}

// runID returns the latest run of the agent's conversation that is no subagent's.
func (a *agent) runID() string {
	a.T.Helper()
	runs := a.runs()
	for _, run := range slices.Backward(runs) {
		isSubagent := slices.ContainsFunc(runs, func(other client.RunSummary) bool { return other.RunID == run.Parent && other.Session == run.Session })
		if run.Session == a.session && !isSubagent {
			return run.RunID
		}
	}
	a.T.Fatalf("%s has no run", a.session)
	return ""
}

func (a *agent) status() kernel.Status {
	return call(a.scene, client.Status, client.StatusParams{Origin: a.origin, RunID: a.runID()})
}

func (a *agent) wantVerdict(want liveness.Verdict) {
	a.T.Helper()
	if got := a.status().Liveness; got.Verdict != want {
		a.T.Errorf("the run is %s (%s), want %s", got.Verdict, got.Reason, want)
	}
}

func (a *agent) awaitVerdict(want liveness.Verdict) {
	a.T.Helper()
	a.Eventually("the run is "+string(want), func() bool { return a.status().Liveness.Verdict == want })
}

// worktree adds a linked worktree on the new branch side, and returns its root.
func (s *scene) worktree() string {
	dir, err := filepath.EvalSymlinks(s.T.TempDir())
	s.must(err)
	s.Repo.Git("worktree", "add", "-q", "-b", "side", dir)
	return dir
}
