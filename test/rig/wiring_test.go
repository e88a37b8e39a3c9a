//go:build hosts && linux

package rig_test

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dosd/internal/hosts"
	"dosd/internal/hosts/wiring"
	"dosd/internal/workspace"
	"dosd/test/rig"
)

// wire runs the installer with programs that do not exist, as a teammate without dosd would find it.
func wire(t *testing.T, m *rig.Machine, host *rig.Host, binDir string) wiring.Options {
	t.Helper()
	w, err := workspace.Find(m.Repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	o := wiring.Options{Workspace: w, Hosts: []string{host.Dialect}, BinDir: binDir, Home: m.Home, Approve: []string{"dos_acquire"}}
	plan, err := wiring.Plan(t.Context(), o)
	if err == nil {
		err = plan.Apply()
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestMissingBinaryIsHarmless(t *testing.T) {
	each(t, rig.Hosts(), func(t *testing.T, m *rig.Machine, host *rig.Host) {
		wire(t, m, host, "/no/such/bin")
		// More than a pipe holds, and the hook command reads none of it.
		large := strings.Repeat("A line of some length, to fill the pipe with.\n", 4000)
		open(m, host).Turn(rig.Write("a", large), rig.Shell("echo x > b"), rig.Say("Done."), rig.Write("blocked", "x\n"))
		wantFile(t, m, "a", large)
		wantFile(t, m, "b", "x\n")
		wantFile(t, m, "blocked", "")
	})
}

func TestInspectSeesTheTrustStep(t *testing.T) {
	each(t, rig.Hosts(), func(t *testing.T, m *rig.Machine, host *rig.Host) {
		o := wire(t, m, host, "/it's <a> $HOME/bin")
		trusted := func() bool {
			statuses := wiring.Inspect(t.Context(), o)
			return statuses[slices.IndexFunc(statuses, func(s wiring.Status) bool { return s.Host == host.Dialect })].Trusted == hosts.Trusted
		}
		if trusted() {
			t.Error("trusted before the trust step")
		}
		m.Trust(host, m.Repo.Dir)
		if !trusted() {
			t.Error("not trusted after the trust step")
		}
		wire(t, m, host, "/moved/bin")
		if want := host != rig.Codex; trusted() != want {
			t.Errorf("after the commands changed, trusted is %v", !want)
		}
	})
}

func TestLastMessagesReadsRealTranscripts(t *testing.T) {
	each(t, rig.Hosts(), func(t *testing.T, m *rig.Machine, host *rig.Host) {
		c := open(m, host)
		c.Turn(rig.Shell("true"), rig.Say("First.\nIn two lines."))
		c.Turn(rig.Say("Second."))
		c.Close()
		var got []string
		err := filepath.WalkDir(m.Home, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && len(got) < 2 && filepath.Ext(path) == ".jsonl" && strings.Contains(filepath.Base(path), c.ID[:8]) {
				got, err = hosts.LastMessages(path, 5)
			}
			return err
		})
		if want := []string{"First.\nIn two lines.", "Second."}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
