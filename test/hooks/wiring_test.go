package hooks_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"dosd/internal/doctor"
	"dosd/internal/hosts"
	"dosd/test/world"
)

func (s *scene) read(name string) string {
	text, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(text)
}

func (s *scene) wantFaults(parts ...string) {
	s.T.Helper()
	s.wantText(strings.Join(world.JSON[doctor.Report](s.World, min(len(parts), 1), "doctor").Findings, "\n"), parts...)
}

func TestTheInstalledCommandGuardsAndDoctorHearsIt(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		s.Dos(0, "init", "--hooks", d.name)
		host, _ := hosts.Lookup(d.name)
		var settings struct {
			Hooks map[string][]struct{ Hooks []struct{ Command string } }
		}
		s.must(json.Unmarshal([]byte(s.read(host.Setup.HooksFile)), &settings))
		a, colliding := s.collision(d)
		colliding.Argv, colliding.Env = []string{"/bin/sh", "-c", settings.Hooks[d.pre][0].Hooks[0].Command}, []string{"PATH=/none"}
		s.wantText(a.runHook(colliding).refusal(), pay)

		var report doctor.Report
		s.must(json.Unmarshal([]byte(s.Run(s.Command("dos", "doctor", "--json")).Stdout), &report))
		if !slices.ContainsFunc(report.Hosts, func(h doctor.Host) bool { return h.Host == d.name && h.Wired && !h.LastHeard.IsZero() }) {
			s.T.Errorf("not wired and heard: %+v", report.Hosts)
		}
	})
}

func TestInitPreviewsMergesRepeatsAndUninstalls(t *testing.T) {
	onlyGit := t.TempDir() // so that auto finds no host that this machine has
	s := newScene(t, "PATH="+world.BinDir+":"+onlyGit)
	git, err := exec.LookPath("git")
	s.must(err)
	s.must(os.Symlink(git, onlyGit+"/git"))
	const file, own = ".gemini/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n"
	s.Dos(1, "init", "--hooks", "auto")
	s.Dos(2, "init", "--hooks", "unknown")
	s.Repo.Write(file, own)
	s.wantText(s.Dos(0, "init", "--hooks", "auto", "--dry-run"), "+++", "BeforeTool")
	s.wantFile(file, own)
	s.wantText(s.Dos(0, "init", "--hooks", "auto"), "trust the folder")
	s.wantText(s.read(file), "// mine", "dos-hook", "dos-mcp")
	s.wantText(s.Dos(0, "init", "--hooks", "auto"), "nothing to change")
	s.Dos(0, "init", "--uninstall")
	s.wantFile(file, own)
	s.wantFaults()

	s.Repo.Write(file, "{broken")
	s.Dos(1, "init", "--hooks", "gemini")
	s.wantFile(file, "{broken")
}

func TestHostsSaysWhichWereTested(t *testing.T) {
	var tested []string
	for _, host := range world.JSON[hosts.Catalog](newScene(t).World, 0, "hosts").Hosts {
		if host.Basis == "tested" {
			tested = append(tested, host.Host)
		}
	}
	if !slices.Equal(tested, []string{claude.name, codex.name, gemini.name}) {
		t.Errorf("tested: %q", tested)
	}
}

func TestDoctorNamesAHookThatVanished(t *testing.T) {
	s := newScene(t)
	const file = ".claude/settings.local.json"
	s.Dos(0, "init", "--hooks", "claude-code,git")
	s.wantFaults()
	s.Repo.Write(file, strings.Replace(s.read(file), `"PreToolUse"`, `"Notification"`, 1))
	s.wantFaults(file + " has no dos hook for PreToolUse")

	s.Repo.Git("clean", "-fdx")
	s.must(os.Remove(s.path(".git/hooks/pre-commit")))
	s.wantFaults(file+" has no dos hook for SessionStart", "pre-commit has no dos guard")
	s.Dos(0, "init", "--uninstall")
	s.wantFaults()
}

func TestDoctorNamesAHostThatDoesNotTrustItsHooks(t *testing.T) {
	s := newScene(t)
	s.Dos(0, "init", "--hooks", "codex,gemini")
	s.wantFaults("Codex does not trust these hooks", "Gemini CLI does not trust these hooks")
}
