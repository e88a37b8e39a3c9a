package shell

import (
	"strings"
	"testing"

	"dosd/internal/gittest"
)

// TestReachMatchesGit runs each command in a scratch repository that has one
// file of each kind, and expects it to disturb exactly the kinds that Read names.
func TestReachMatchesGit(t *testing.T) {
	for _, command := range []string{
		"stash", "stash -u", "stash -k", "stash --staged", "stash create",
		"reset", "reset --hard", "reset --soft", "reset --merge", "reset --keep",
		"clean -fd", "clean -fn", "clean -fX",
		"checkout .", "checkout HEAD -- .", "checkout -f", "checkout HEAD",
		"restore .", "restore --staged .", "restore -SW .", "restore -s HEAD .",
		"add -A", "add -u", "add .", "add -N .",
		"commit -m x", "commit -am x", "commit -m x .", "commit --amend -m x", "commit --amend --only -m x",
		"checkout-index -af", "read-tree HEAD", "read-tree -u --reset HEAD",
	} {
		t.Run(command, func(t *testing.T) {
			repo := gittest.New(t)
			repo.Commit("start", map[string]string{"modified": "1\n", "staged": "1\n"})
			for _, name := range []string{"modified", "staged", "untracked"} {
				repo.Write(name, "2\n")
			}
			repo.Git("add", "staged")
			predicted := map[string]bool{}
			for _, op := range Read("git "+command, repo.Dir, home).Git {
				predicted = map[string]bool{"modified": op.Modified, "staged": op.Staged, "untracked": op.Untracked}
			}
			repo.Git(strings.Fields(command)...)
			status := repo.Git("status", "--porcelain", "--branch") + "\n"
			for name, code := range map[string]string{"modified": " M", "staged": "M ", "untracked": "??"} {
				if disturbed := !strings.Contains(status, "\n"+code+" "+name+"\n"); disturbed != predicted[name] {
					t.Errorf("%s file: disturbed %t, predicted %t", name, disturbed, predicted[name])
				}
			}
		})
	}
}
