package ledger

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"dosd/lease"
)

// Commit is what git says about one commit.
type Commit struct {
	SHA     string
	Parents []string
	Subject string
	// Time is the committer's, in Unix seconds.
	Time int64
	// Reverts holds the ids, perhaps abbreviated, of the commits that its message says it reverts.
	Reverts []string
	// Changes are against the first parent.
	Changes []Change
}

// Change is one path's blob before and after a commit; empty means absent.
type Change struct{ Path, Before, After string }

// PathsDigest is equal for commits that change the same paths.
func (c *Commit) PathsDigest() string {
	digest := fnv.New64a()
	for _, change := range c.Changes {
		digest.Write([]byte(change.Path + "\x00"))
	}
	return strconv.FormatUint(digest.Sum64(), 36)
}

// ChangesIn returns the commit's changes in a step's region, where empty means anywhere.
func (c *Commit) ChangesIn(region lease.Region) []Change {
	if region.Empty() {
		return c.Changes
	}
	return slices.DeleteFunc(slices.Clone(c.Changes), func(change Change) bool { return !region.Covers(change.Path) })
}

// History is a run's branch since the run's start.
type History struct {
	Start, Tip string
	// Commits are newest first, children before parents. The first is the tip.
	Commits []*Commit
	// Rewritten maps a marked commit that left the branch to the one that has its patch now.
	Rewritten map[string]string
	// Old holds those of Commits that only repeat work from before the start, as after a rebase.
	Old map[string]bool
	// StartInBranch is true while the run's starting commit is still an ancestor of the tip.
	StartInBranch bool
}

// branch indexes a history.
type branch struct {
	History
	bySHA map[string]*Commit
	// revertedBy maps the first characters of a reverted commit's id to the revert that stands.
	revertedBy map[string]*Commit
	// atTip holds the tip's blob for each path that has changed along the first parents.
	atTip map[string]string
}

// minAbbreviation is the shortest id that a revert's message is taken to name a commit by.
const minAbbreviation = 7

func index(h History) branch {
	b := branch{h, map[string]*Commit{}, map[string]*Commit{}, map[string]string{}}
	for _, commit := range h.Commits {
		b.bySHA[commit.SHA] = commit
		if b.revertOf(commit.SHA) == nil {
			for _, target := range commit.Reverts {
				b.revertedBy[target[:min(len(target), minAbbreviation)]] = commit
			}
		}
	}
	if len(h.Commits) == 0 {
		return b
	}
	for commit := h.Commits[0]; commit != nil; commit = b.bySHA[commit.Parents[0]] {
		for _, change := range commit.Changes {
			if _, newer := b.atTip[change.Path]; !newer {
				b.atTip[change.Path] = change.After
			}
		}
		if len(commit.Parents) == 0 {
			break
		}
	}
	return b
}

// find returns the commit that carries a mark's patch now, or nil.
func (b branch) find(mark Mark) *Commit {
	if commit := b.bySHA[mark.SHA]; commit != nil {
		return commit
	}
	return b.bySHA[b.Rewritten[mark.SHA]]
}

func (b branch) revertOf(sha string) *Commit {
	revert := b.revertedBy[sha[:min(len(sha), minAbbreviation)]]
	if revert == nil || !slices.ContainsFunc(revert.Reverts, func(target string) bool { return strings.HasPrefix(sha, target) }) {
		return nil
	}
	return revert
}

// undone reports whether every change is gone from the tip, whatever the messages say.
func (b branch) undone(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(change Change) bool {
		now, changed := b.atTip[change.Path]
		// A change of mode alone leaves the blob as it was.
		return changed && (now != change.Before || change.Before == change.After)
	})
}

// RevertsIn returns the ids, perhaps abbreviated, of the commits that a message says it reverts.
func RevertsIn(body string) (ids []string) {
	for {
		var found bool
		if _, body, found = strings.Cut(body, "This reverts commit"); !found {
			return ids
		}
		body = strings.TrimLeft(body, " \t\r\n")
		if length := len(body) - len(strings.TrimLeft(body, "0123456789abcdefABCDEF")); length >= minAbbreviation {
			ids = append(ids, strings.Clone(strings.ToLower(body[:length])))
		}
	}
}
