package referee

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"dosd/internal/workspace"
	"dosd/lease"
	"dosd/ledger"
)

// checkout is a worktree in which automatic leases are, or were, held.
type checkout struct {
	repo *repo
	ws   workspace.Workspace
	// committed is how git's files looked when the leases were last checked against HEAD.
	committed stamp
	// settling counts the chores that are checking.
	settling int
	// ignored holds when each path was last found to be ignored.
	ignored map[string]time.Time
}

// stamp changes whenever a file does. A missing file has the zero stamp.
type stamp struct {
	size     int64
	modified time.Time
}

func stampOf(path string) stamp {
	if info, err := os.Lstat(path); err == nil {
		return stamp{info.Size(), info.ModTime()}
	}
	return stamp{}
}

func (r *Referee) checkout(repo *repo, root string) *checkout {
	c := repo.checkouts[root]
	if c == nil {
		c = &checkout{repo: repo, ignored: map[string]time.Time{}}
		c.ws, _ = workspace.Find(root) // if it is gone, its leases settle as clean
		c.ws.Root = root
		c.committed = c.commitStamp()
		repo.checkouts[root] = c
	}
	return c
}

// commitStamp changes at every commit, and costs no git process.
func (c *checkout) commitStamp() stamp {
	if log := stampOf(c.ws.GitDir + "/logs/HEAD"); log != (stamp{}) {
		return log
	}
	return stampOf(c.ws.GitDir + "/index")
}

// settleIfCommitted frees the files that have been committed, by anyone, since
// it last looked. It reports whether any check of the checkout is under way.
func (r *Referee) settleIfCommitted(c *checkout) bool {
	if now := c.commitStamp(); now != c.committed {
		c.committed = now
		var grants []*grant
		for _, l := range c.repo.Held.All() {
			if l.Checkout == c.ws.Root {
				grants = append(grants, r.grants[l.Token])
			}
		}
		r.settle(c, grants, "the file is committed")
	}
	return c.settling > 0
}

// settleRun frees those of a run's files that have no uncommitted changes.
func (r *Referee) settleRun(run *runner, cause string) {
	byCheckout := map[*checkout][]*grant{}
	for g := range run.grants {
		if g.Automatic() {
			c := r.checkout(g.repo, g.Checkout)
			byCheckout[c] = append(byCheckout[c], g)
		}
	}
	for c, grants := range byCheckout {
		r.settle(c, grants, cause)
	}
}

// settle frees the files that hold nothing uncommitted of their holders'. What
// is dirty there, before a write that failed or after a commit, is the person's.
func (r *Referee) settle(c *checkout, grants []*grant, cause string) {
	latest := map[string]string{}
	grants = slices.DeleteFunc(grants, func(g *grant) bool {
		if g.beingWritten() {
			return true
		}
		if g.seen.untouched && g.seen.stamp == stampOf(absolute(g.Lease)) {
			r.release(g, "the file was not written after all")
			return true
		}
		if g.run != nil && !g.seen.untouched {
			if versions := g.run.activity.Wrote[absolute(g.Lease)]; len(versions) > 0 && !g.run.calling(func(call ledger.Call) bool { return call.Shell }) {
				latest[g.File()] = versions[len(versions)-1]
			}
		}
		return false
	})
	r.releaseIf(c, grants, cause, func(ctx context.Context, paths []string) (map[string]bool, error) {
		clean := map[string]bool{}
		for _, path := range paths {
			clean[path] = true
		}
		if _, err := os.Stat(c.ws.GitDir); err != nil {
			return clean, nil //nolint:nilerr // a checkout that is gone has no changes
		}
		dirty, err := r.gitOf(c.ws).Uncommitted(ctx, paths)
		for _, file := range dirty {
			blob, known := latest[file.Path]
			if clean[file.Path] = false; known && blob != "" {
				committed, _ := r.gitOf(c.ws).BlobAt(ctx, "HEAD", file.Path) // without an answer, it stays dirty
				clean[file.Path] = committed == blob && readFileState(filepath.Join(c.ws.Root, file.Path), blob).blob != blob
			}
		}
		return clean, err
	})
}

const (
	// ignoredMemory is how long a path is taken to stay ignored.
	ignoredMemory = time.Minute
	maxIgnored    = 1024
)

// dropIgnored takes back the leases that a command got on ignored files. They
// are granted first and checked afterwards, which keeps git off the hook's path.
func (r *Referee) dropIgnored(c *checkout, grants []*grant) {
	r.releaseIf(c, grants, "the file is ignored", func(ctx context.Context, paths []string) (map[string]bool, error) {
		found, err := r.gitOf(c.ws).Ignored(ctx, paths)
		ignored := map[string]bool{}
		r.soon(func() {
			if len(c.ignored) > maxIgnored {
				clear(c.ignored)
			}
			for _, path := range found {
				ignored[path], c.ignored[path] = true, time.Now()
			}
		})
		return ignored, err
	})
}

// releaseIf asks git which of the leases' files can be let go, and releases
// those that no call has set out to write in the meantime.
func (r *Referee) releaseIf(c *checkout, grants []*grant, cause string, free func(context.Context, []string) (map[string]bool, error)) {
	if len(grants) == 0 {
		return
	}
	paths, writes := make([]string, len(grants)), make([]int, len(grants))
	for i, g := range grants {
		paths[i], writes[i] = g.File(), g.writes
	}
	c.settling++
	r.startChore([]*repo{c.repo}, func(context.Context) func() {
		// Nobody depends on this chore's end, so it may outlast their patience.
		ctx, cancel := context.WithTimeout(r.life, gitTimeout)
		defer cancel()
		freed, err := free(ctx, paths)
		return func() {
			c.settling--
			if err != nil {
				r.Log.Warn("cannot check leased files", "checkout", c.ws.Root, "error", err)
				return
			}
			for i, g := range grants {
				if freed[paths[i]] && g.writes == writes[i] {
					r.release(g, cause)
				}
			}
		}
	})
}

func absolute(l *lease.Lease) string { return filepath.Join(l.Checkout, l.File()) }
