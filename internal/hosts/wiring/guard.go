package wiring

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	guardBegin = "# dos guard: begin\n"
	guardEnd   = "# dos guard: end\n"
	shebang    = "#!/bin/sh\n"

	// A hook that is not a shell script is moved to this suffix, and runChained runs it there.
	chainedSuffix = ".before-dos"
	runChained    = `if test -x "$0` + chainedSuffix + `"; then exec "$0` + chainedSuffix + `" "$@"; fi` + "\n"
)

// guardBlock stops the commit only on exit 1. It is safe under set -e, and in
// a script that several hooks link to.
func (w shellWords) guardBlock() string {
	return guardBegin + `case $0 in *pre-commit)
	(
		test -x ` + w.dos + ` && ` + w.export + `exec ` + w.dos + ` guard
		command -v dos >/dev/null && exec dos guard
		exit 0
	) || test $? -ne 1 || exit 1
esac
` + guardEnd
}

// preCommitHook is the script that git runs before a commit.
type preCommitHook struct {
	path string
	// byHusky is true if husky runs it with sh, whatever its mode and first line.
	byHusky bool
}

// findPreCommitHook asks git, with the person's configuration, which may move the hooks.
func (o Options) findPreCommitHook(ctx context.Context) (preCommitHook, error) {
	if o.Workspace.GitDir == "" {
		return preCommitHook{}, fmt.Errorf("%s is not in a git repository", o.Workspace.Root)
	}
	cmd := exec.CommandContext(ctx, "git", "rev-parse", "--git-path", "hooks")
	cmd.Dir, cmd.Env = o.Workspace.Root, []string{"HOME=" + o.Home, "GIT_DIR=" + o.Workspace.GitDir}
	for _, name := range []string{"PATH", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value := o.getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, err := cmd.Output()
	if err != nil {
		return preCommitHook{}, fmt.Errorf("asking git for its hooks directory: %w", err)
	}
	dir := filepath.Clean(strings.TrimSuffix(string(out), "\n"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(o.Workspace.Root, dir)
	}
	// Husky regenerates this directory; the scripts that last are beside it.
	if filepath.Base(dir) == "_" && (exists(dir+"/h") || filepath.Base(filepath.Dir(dir)) == ".husky") {
		return preCommitHook{path: filepath.Join(filepath.Dir(dir), "pre-commit"), byHusky: true}, nil
	}
	return preCommitHook{path: filepath.Join(dir, "pre-commit")}, nil
}

// addGuard puts the guard at the top of a shell hook, and in front of any other.
func (p *planner) addGuard(ctx context.Context) error {
	hook, err := p.findPreCommitHook(ctx)
	if err != nil {
		return err
	}
	if info, err := os.Stat(filepath.Dir(hook.path)); err == nil && !info.IsDir() {
		if p.Uninstall {
			return nil
		}
		return fmt.Errorf("core.hooksPath is %s, so git runs no hooks", filepath.Dir(hook.path))
	}
	words, err := p.shellWords()
	if err != nil {
		return err
	}
	if !strings.HasPrefix(hook.path, p.Workspace.Repo+"/") && !strings.HasPrefix(hook.path, p.Workspace.Root+"/") {
		p.note("git: core.hooksPath puts the guard in %s, which other repositories may use too.", hook.path)
	}
	chained := hook.path + chainedSuffix
	script, err := readFile(hook.path)
	editable := err == nil // A large program is not, and holds no guard of ours.
	bare, _ := removeGuard(script)
	switch {
	case p.Uninstall && string(bare) == shebang+runChained && exists(chained):
		p.proposal.Changes = append(p.proposal.Changes, Change{Action: Move, From: chained, Path: hook.path})
	case editable && (p.Uninstall || hook.takesGuard(script)):
		p.edit(hook.path, installGuard(words.guardBlock()), removeGuard).mode = 0o755
	case p.Uninstall:
	case exists(chained):
		return fmt.Errorf("%s cannot make way for the guard, because %s exists", hook.path, chained)
	default:
		p.proposal.Changes = append(p.proposal.Changes,
			Change{Action: Move, From: hook.path, Path: chained},
			newChange(hook.path, nil, []byte(shebang+words.guardBlock()+runChained), 0o755))
		p.note("git: your pre-commit hook is now %s, and runs after the guard if it is executable.", chained)
	}
	return nil
}

// takesGuard reports whether lines of shell added to the script would run.
func (h preCommitHook) takesGuard(script []byte) bool {
	if script == nil || h.byHusky {
		return true
	}
	first, _, _ := bytes.Cut(script, []byte("\n"))
	line, hasInterpreter := strings.CutPrefix(string(first), "#!")
	return isExecutable(h.path) && hasInterpreter && slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh"}, filepath.Base(word))
	})
}

func installGuard(block string) rewrite {
	return func(script []byte) ([]byte, error) {
		before, after, found := aroundGuard(script)
		switch {
		case found:
		case script == nil:
			before = []byte(shebang)
		case bytes.HasPrefix(script, []byte("#!")):
			before, after, _ = bytes.Cut(script, []byte("\n"))
			before = slices.Concat(before, []byte("\n"))
		default:
			before, after = nil, script
		}
		return slices.Concat(before, []byte(block), after), nil
	}
}

func removeGuard(script []byte) ([]byte, error) {
	before, after, found := aroundGuard(script)
	if !found {
		return script, nil
	}
	if rest := slices.Concat(before, after); string(rest) != shebang {
		return rest, nil
	}
	return nil, nil
}

func aroundGuard(script []byte) (before, after []byte, found bool) {
	before, after, _ = bytes.Cut(script, []byte(guardBegin))
	_, after, found = bytes.Cut(after, []byte(guardEnd))
	return before, after, found
}
