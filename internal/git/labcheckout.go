package git

import (
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// ignoreRules returns the ignore rules of a repository that are not in its
// files: its excludes file, whichever setting names it, and info/exclude.
func (r *Repo) ignoreRules(ctx context.Context, commonDir string) ([]byte, error) {
	named, err := line(output(ctx, r.userCommand(ctx, "config", "--type=path", "core.excludesFile"), "config", nil))
	if err != nil && !SaidNo(err) {
		return nil, err
	}
	if named != "" && !filepath.IsAbs(named) {
		named = filepath.Join(r.workTree, named)
	}
	var rules []byte
	for _, path := range []string{named, filepath.Join(commonDir, "info", "exclude")} {
		text, _ := os.ReadFile(path) // git too does without one that it cannot read
		rules = append(append(rules, text...), '\n')
	}
	return rules, nil
}

// CheckOut fills an empty directory with a tree, as a repository of its own
// with one commit, and the ignore rules of like, whose common git directory is
// likeCommon. It borrows the private repository's objects, and nothing that git
// is told to do in it can change those.
func (p Private) CheckOut(ctx context.Context, tree, dir string, like *Repo, likeCommon string) error {
	gitDir := filepath.Join(dir, ".git")
	err := lay(gitDir, map[string]string{
		"HEAD":                    "ref: refs/heads/lab\n",
		"config":                  "[core]\n\trepositoryformatversion = 0\n\tprotectNTFS = false\n",
		"objects/info/alternates": filepath.Join(p.Dir, "objects") + "\n",
	}, "refs/heads")
	if err != nil {
		return err
	}
	r := Open(gitDir, dir)
	var steps errgroup.Group
	steps.Go(func() error {
		_, err := output(ctx, r.Command(ctx, "-c", "checkout.workers=0", "-c", "checkout.thresholdForParallelism=500", "read-tree", "--reset", "-u", tree), "read-tree", nil)
		return err
	})
	steps.Go(func() error {
		rules, err := like.ignoreRules(ctx, likeCommon)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(gitDir, "info", "exclude"), rules, 0o600)
	})
	steps.Go(func() error {
		head, err := commit(ctx, r, tree)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(gitDir, "refs", "heads", "lab"), []byte(head+"\n"), 0o600)
	})
	return steps.Wait()
}
