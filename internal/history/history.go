// Package history gathers from git the facts that the ledger judges a run by.
package history

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dosd/internal/git"
	"dosd/ledger"
)

var revertLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`This reverts commit ([0-9a-f]{7,64})`) })

// Since returns the branch from start, which may be empty, up to tip, and finds
// the marked commits again if they were amended or rebased. What earlier holds
// is not read a second time.
func Since(ctx context.Context, repo *git.Repo, start, tip string, marks []ledger.Mark, earlier ledger.History) (ledger.History, error) {
	history := ledger.History{Start: start, Tip: tip, StartInBranch: start != "" && start == tip}
	switch {
	case tip == "" || tip == start:
		return history, nil
	case earlier.Start == start && earlier.Tip == tip:
		history = earlier
	default:
		var err error
		if history.Commits, err = between(ctx, repo, start, tip, earlier.Commits); err != nil {
			return history, err
		}
		history.StartInBranch = slices.ContainsFunc(history.Commits, func(c *ledger.Commit) bool { return slices.Contains(c.Parents, start) })
	}
	var err error
	history.Rewritten, err = rewritten(ctx, repo, history.Commits, marks)
	return history, err
}

// Read returns one commit and its mark.
func Read(ctx context.Context, repo *git.Repo, sha string) (*ledger.Commit, ledger.Mark, error) {
	commits, marks, err := readAll(ctx, repo, []string{sha})
	if err == nil && len(commits) == 0 {
		err = fmt.Errorf("%w %s", git.ErrUnknownRef, sha)
	}
	if err != nil {
		return nil, ledger.Mark{}, err
	}
	return commits[0], marks[0], nil
}

func readAll(ctx context.Context, repo *git.Repo, shas []string) ([]*ledger.Commit, []ledger.Mark, error) {
	commits, err := list(ctx, repo, nil, append([]string{"--no-walk=unsorted"}, shas...)...)
	if err != nil {
		return nil, nil, err
	}
	patches, err := patchIDs(ctx, repo, commits)
	marks := make([]ledger.Mark, len(commits))
	for i, commit := range commits {
		marks[i] = ledger.Mark{SHA: commit.SHA, Patch: patches[commit.SHA], Paths: commit.PathsDigest()}
	}
	return commits, marks, err
}

// maxEarlier bounds how many branch tips a run remembers from its start.
const maxEarlier = 64

// Branches returns the checked-out branch, and the tips, other than head, of those most recently changed.
func Branches(ctx context.Context, repo *git.Repo, head string) (current string, tips []string, err error) {
	if current, err = repo.Branch(ctx); err != nil {
		return "", nil, err
	}
	out, err := repo.Output(ctx, "for-each-ref", "--sort=-committerdate", fmt.Sprint("--count=", maxEarlier), "--format=%(objectname)", "refs/heads", "refs/remotes")
	tips = slices.DeleteFunc(strings.Fields(string(out)), func(tip string) bool { return tip == head })
	return current, slices.Compact(tips), err
}

// Predates reports whether a commit was there when a run began, either itself
// or as the patch of one that has since been amended or rebased.
func Predates(ctx context.Context, repo *git.Repo, run *ledger.Run, mark ledger.Mark) (bool, error) {
	if run.StartSHA == "" && len(run.Earlier) == 0 {
		return false, nil
	}
	args := append([]string{"rev-list", "--max-count=1", "--ignore-missing", mark.SHA, "--not"}, run.Earlier...)
	if run.StartSHA != "" {
		args = append(args, run.StartSHA)
	}
	out, err := repo.Output(ctx, append(args, "--")...)
	if err != nil || len(out) == 0 || run.StartSHA == "" {
		return err == nil && len(out) == 0, err
	}
	const maxDropped = "--max-count=500"
	dropped, err := list(ctx, repo, nil, maxDropped, run.StartSHA, "^"+mark.SHA)
	if err != nil {
		return false, err
	}
	same, err := rewritten(ctx, repo, dropped, []ledger.Mark{mark})
	return len(same) > 0, err
}

func between(ctx context.Context, repo *git.Repo, start, tip string, known []*ledger.Commit) ([]*ledger.Commit, error) {
	if start == "" {
		return list(ctx, repo, known, tip)
	}
	return list(ctx, repo, known, tip, "^"+start)
}

// list returns the commits that rev-list selects, children first, with their changes.
func list(ctx context.Context, repo *git.Repo, known []*ledger.Commit, revisions ...string) ([]*ledger.Commit, error) {
	args := slices.Concat([]string{"rev-list", "--topo-order", "--ignore-missing", "--format=%x00%H %P%x00%s%x00%b%x00"}, revisions, []string{"--"})
	out, err := repo.Output(ctx, args...)
	if err != nil {
		return nil, err
	}
	bySHA := make(map[string]*ledger.Commit, len(known))
	for _, commit := range known {
		bySHA[commit.SHA] = commit
	}
	var commits, unread []*ledger.Commit
	const ids, subject, body, perCommit = 1, 2, 3, 4
	for fields := bytes.Split(out, []byte{0}); len(fields) > perCommit; fields = fields[perCommit:] {
		shas := strings.Fields(string(fields[ids]))
		commit := bySHA[shas[0]]
		if commit == nil {
			commit = &ledger.Commit{SHA: shas[0], Parents: shas[1:], Subject: fmt.Sprintf("%.200s", fields[subject])}
			for _, match := range revertLine().FindAllSubmatch(fields[body], -1) {
				commit.Reverts = append(commit.Reverts, string(match[1]))
			}
			unread = append(unread, commit)
		}
		commits = append(commits, commit)
	}
	return commits, readChanges(ctx, repo, unread)
}

// diffTree runs git diff-tree over each commit against its first parent.
func diffTree(ctx context.Context, repo *git.Repo, commits []*ledger.Commit, format ...string) ([]byte, error) {
	var pairs bytes.Buffer
	for _, commit := range commits {
		fmt.Fprintln(&pairs, strings.Join(append([]string{commit.SHA}, commit.Parents[:min(1, len(commit.Parents))]...), " "))
	}
	args := []string{"diff-tree", "--stdin", "-r", "--root", "--always", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	return repo.Pipe(ctx, pairs.Bytes(), append(args, format...)...)
}

func readChanges(ctx context.Context, repo *git.Repo, commits []*ledger.Commit) error {
	if len(commits) == 0 {
		return nil
	}
	out, err := diffTree(ctx, repo, commits, "--raw", "--no-abbrev", "-z")
	if err != nil {
		return err
	}
	blob := func(id string) string {
		if strings.Trim(id, "0") == "" {
			return ""
		}
		return id
	}
	at := -1
	for fields := strings.Split(string(out), "\x00"); len(fields) > 1; fields = fields[1:] {
		const before, after, perEntry = 2, 3, 5
		if entry := strings.Fields(fields[0]); len(entry) != perEntry {
			at++ // a commit's id, ahead of its entries
		} else if at >= 0 && at < len(commits) {
			fields = fields[1:]
			commits[at].Changes = append(commits[at].Changes, ledger.Change{Path: fields[0], Before: blob(entry[before]), After: blob(entry[after])})
		}
	}
	if at != len(commits)-1 {
		return fmt.Errorf("git diff-tree answered for %d of %d commits", at+1, len(commits))
	}
	return nil
}

// rewritten maps each mark that is not among the commits to the oldest one with its patch.
func rewritten(ctx context.Context, repo *git.Repo, commits []*ledger.Commit, marks []ledger.Mark) (map[string]string, error) {
	missing := map[string]ledger.Mark{}
	for _, mark := range marks {
		missing[mark.SHA] = mark
	}
	for _, commit := range commits {
		delete(missing, commit.SHA)
	}
	if len(missing) == 0 {
		return nil, nil
	}
	digests := map[string]bool{}
	for _, mark := range missing {
		digests[mark.Paths] = true
	}
	candidates := slices.DeleteFunc(slices.Clone(commits), func(c *ledger.Commit) bool { return !digests[c.PathsDigest()] })
	patches, err := patchIDs(ctx, repo, candidates)
	found := map[string]string{}
	for _, commit := range candidates {
		for _, mark := range missing {
			if mark.Patch != "" && mark.Patch == patches[commit.SHA] {
				found[mark.SHA] = commit.SHA
			}
		}
	}
	return found, err
}

// patchIDs leaves out context lines, so that a rebase over nearby edits keeps the id.
func patchIDs(ctx context.Context, repo *git.Repo, commits []*ledger.Commit) (map[string]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	patches, err := diffTree(ctx, repo, commits, "--patch", "--unified=0", "--full-index", "--diff-algorithm=myers")
	if err != nil {
		return nil, err
	}
	out, err := repo.Pipe(ctx, patches, "patch-id", "--stable")
	ids := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if patch, sha, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			ids[sha] = patch
		}
	}
	return ids, err
}
