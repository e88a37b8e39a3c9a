package wiring

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dosd/internal/gittest"
)

// commits reports whether git lets a commit through in dir.
func (p *project) commits(dir string) bool {
	git, err := exec.LookPath("git")
	p.must(err)
	cmd := exec.Command(git, "commit", "-q", "--allow-empty", "-m", "Try")
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=/usr/bin:/bin", "HOME=" + p.Home}, gittest.Env...)
	return cmd.Run() == nil
}

func TestGuard(t *testing.T) {
	const own = `touch "$HOME/ran"; exit 0`
	for name, c := range map[string]struct {
		arrange func(p *project)
		ownRuns bool
	}{
		"no hook":      {func(*project) {}, false},
		"a shell hook": {func(p *project) { p.put(p.Dir+"/.git/hooks/pre-commit", "#!/usr/bin/env bash\nset -eu\n"+own, 0o755) }, true},
		"another language": {func(p *project) {
			p.put(p.Dir+"/.git/hooks/pre-commit", "#!/usr/bin/awk -f\nBEGIN { print > (ENVIRON[\"HOME\"] \"/ran\") }\n", 0o755)
		}, true},
		"a disabled hook": {func(p *project) { p.put(p.Dir+"/.git/hooks/pre-commit", shebang+own, 0o644) }, false},
		"a script shared by two hooks": {func(p *project) {
			p.script(p.Dir+"/both.sh", own)
			p.must(os.Symlink("../../both.sh", p.Dir+"/.git/hooks/pre-commit"))
			p.must(os.Symlink("../../both.sh", p.Dir+"/.git/hooks/commit-msg"))
		}, true},
		"core.hooksPath": {func(p *project) { p.Git("config", "core.hooksPath", "my hooks") }, false},
		"the person's core.hooksPath": {func(p *project) {
			p.put(p.Home+"/.gitconfig", "[core]\nhooksPath = ~/hooks\n", 0o644)
			p.script(p.Home+"/hooks/pre-commit", own)
		}, true},
		"husky": {func(p *project) {
			p.Git("config", "core.hooksPath", ".husky/_")
			p.script(p.Dir+"/.husky/_/pre-commit", "exec sh -e .husky/pre-commit")
			p.Write(".husky/pre-commit", own)
		}, true},
		"a worktree": {func(p *project) {
			p.Commit("Start", nil)
			p.Git("worktree", "add", "-q", p.Home+"/linked")
			p.enter(p.Home + "/linked")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, Git)
			c.arrange(p)
			before := p.snapshot()
			p.install()
			p.uninstall()
			p.wantSnapshot(before)

			p.install()
			if s := p.status(Git); !s.Wired || len(s.Problems) > 0 {
				t.Errorf("%+v", s)
			}
			dos := filepath.Join(p.BinDir, "dos")
			for code, passes := range map[string]bool{"0": true, "1": false, "2": true} {
				p.script(dos, `echo "$@" >> "$HOME/calls"; exit `+code)
				if p.commits(p.Workspace.Root) != passes {
					t.Errorf("after exit %s, passed is %v", code, !passes)
				}
			}
			if calls, _ := os.ReadFile(p.Home + "/calls"); string(calls) != "guard\nguard\nguard\n" {
				t.Errorf("dos was called with %q", calls)
			}
			p.must(os.Remove(dos))
			if !p.commits(p.Workspace.Root) {
				t.Error("a missing binary stopped the commit")
			}
			if ran := exists(p.Home + "/ran"); ran != c.ownRuns {
				t.Errorf("the person's hook ran: %v", ran)
			}
		})
	}
}
