package history

import (
	"context"
	"slices"
	"strings"

	"dosd/internal/git"
	"dosd/ledger"
)

// Made is a commit that was created in a checkout, and the branch that is checked out there.
type Made struct {
	Commit *ledger.Commit
	Mark   ledger.Mark
	Branch string
}

// MadeSince returns, oldest first, the commits that were created in the checkout
// since HEAD stood at before. The reflog tells them from those that a pull, a
// reset or a change of branch only brought into view.
func MadeSince(ctx context.Context, repo *git.Repo, before string) ([]Made, error) {
	out, err := repo.Output(ctx, "log", "--walk-reflogs", "--max-count=200", "--no-notes", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	var shas []string
	for line := range strings.Lines(string(out)) {
		sha, action, _ := strings.Cut(line, " ")
		if sha == before {
			break
		}
		if createsCommit(action) {
			shas = append(shas, sha)
		}
	}
	if len(shas) == 0 {
		return nil, nil
	}
	slices.Reverse(shas)
	commits, marks, err := readAll(ctx, repo, shas)
	if err != nil {
		return nil, err
	}
	branch, err := repo.Branch(ctx)
	made := make([]Made, len(commits))
	for i, commit := range commits {
		made[i] = Made{Commit: commit, Mark: marks[i], Branch: branch}
	}
	return made, err
}

func createsCommit(action string) bool {
	verb, detail, _ := strings.Cut(action, ": ")
	switch word, _, _ := strings.Cut(verb, " "); word {
	case "commit", "revert", "am":
		return true
	case "cherry-pick":
		return !strings.HasPrefix(detail, "fast-forward")
	case "merge":
		return strings.HasPrefix(detail, "Merge made")
	case "rebase": // a plain pick keeps its patch, and is found by that
		return strings.HasSuffix(verb, "(squash)") || strings.HasSuffix(verb, "(fixup)") || strings.HasSuffix(verb, "(continue)")
	}
	return false
}

// Unpushed reports whether the repository has a remote, and how many of a run's
// commits, or with none HEAD itself, no remote-tracking branch contains.
func Unpushed(ctx context.Context, repo *git.Repo, head string, own []*ledger.Commit) (hasRemote bool, count int, err error) {
	remotes, err := repo.Output(ctx, "remote")
	if err != nil || head == "" {
		return len(remotes) > 0, 0, err
	}
	wanted := map[string]bool{}
	for _, commit := range own {
		wanted[commit.SHA] = true
	}
	if len(own) == 0 {
		wanted[head] = true
	} else {
		head = own[0].SHA
	}
	out, err := repo.Output(ctx, "rev-list", "--max-count=1000", head, "--not", "--remotes", "--")
	for sha := range strings.FieldsSeq(string(out)) {
		if wanted[sha] {
			count++
		}
	}
	return len(remotes) > 0, count, err
}
