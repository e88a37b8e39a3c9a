package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"dosd/internal/git"
	"dosd/internal/workspace"
	"dosd/kernel/audit"
)

const (
	// auditBatch is how many commits are judged between reports of progress.
	auditBatch = 128
	// maxAuditedBlob is the largest file whose content is read.
	maxAuditedBlob = 4 << 20
)

type auditKey struct {
	repo, edge, revs string
	options          audit.Options
}

type auditResults []audit.Result

func (results auditResults) weight() int {
	weight := len(results) * int(unsafe.Sizeof(audit.Result{}))
	for _, r := range results {
		weight += len(r.SHA) + len(r.Subject) + len(r.Reason) +
			pathsWeight(r.SourceFiles) + pathsWeight(r.TestFiles) + pathsWeight(r.CIFiles) + pathsWeight(r.DataFiles)
	}
	return weight
}

// Audit judges the commit that ref names (HEAD if empty), or every commit of a
// range A..B or A...B, newest first. A ref that git cannot read is an error
// wrapping [git.ErrUnknownRef]. progress, if not nil, is called on the caller's
// goroutine, with a total that may still grow. The results' file lists are shared: do not change them.
func (s *Service) Audit(ctx context.Context, ws workspace.Workspace, ref string, opts audit.Options, progress func(done, total int)) ([]audit.Result, error) {
	at, err := s.visit(ctx, ws)
	if err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(int, int) {}
	}
	at.repo.Warm()
	query, err := resolveCommits(ctx, at.repo, ref)
	if err != nil {
		return nil, err
	}
	key := auditKey{ws.Repo, at.edge, strings.Join(query.Revs, " "), opts}
	results, ok := s.audits.get(key)
	if ok {
		progress(len(results), len(results))
		return slices.Clone(results), nil
	}
	if results, err = at.audit(ctx, query, opts, progress); err != nil {
		return nil, err
	}
	if weight := results.weight(); weight < auditBudget {
		s.audits.put(key, slices.Clone(results), weight)
	}
	return results, nil
}

// resolveCommits turns ref into object ids, so that git never sees the caller's text as an argument.
func resolveCommits(ctx context.Context, repo *git.Repo, ref string) (git.LogQuery, error) {
	resolve := func(name string) (string, error) { return repo.Resolve(ctx, cmp.Or(name, "HEAD")) }
	from, to, isRange := strings.Cut(ref, "..")
	if !isRange {
		id, err := resolve(ref)
		return git.LogQuery{Revs: []string{id}, Limit: 1, Abbreviate: true}, err
	}
	to, symmetric := strings.CutPrefix(to, ".")
	if from == "" && to == "" && !symmetric {
		return git.LogQuery{}, fmt.Errorf("%w %q", git.ErrUnknownRef, ref)
	}
	fromID, err := resolve(from)
	if err != nil {
		return git.LogQuery{}, err
	}
	toID, err := resolve(to)
	if symmetric {
		return git.LogQuery{Revs: []string{fromID + "..." + toID}, Abbreviate: true}, err
	}
	return git.LogQuery{Revs: []string{toID, "^" + fromID}, Abbreviate: true}, err
}

// unjudged is a batch of commits on its way through an audit.
type unjudged struct {
	commits []audit.Commit
	pairs   []git.DiffPair
}

// audit lists, diffs and judges side by side. The listing runs far ahead, so
// that the total is soon known.
func (at site) audit(ctx context.Context, query git.LogQuery, opts audit.Options, progress func(done, total int)) (auditResults, error) {
	const listedAhead = 4096
	listed, described := make(chan unjudged, listedAhead), make(chan []audit.Commit, 1)
	var total atomic.Int64
	stages, ctx := errgroup.WithContext(ctx)
	stages.Go(func() error {
		defer close(listed)
		return at.list(ctx, query, func(batch unjudged) {
			total.Add(int64(len(batch.commits)))
			select {
			case listed <- batch:
			case <-ctx.Done():
			}
		})
	})
	stages.Go(func() error {
		defer close(described)
		for batch := range listed {
			if err := at.describe(ctx, batch.commits, batch.pairs); err != nil {
				return err
			}
			described <- batch.commits
		}
		return context.Cause(ctx)
	})
	results := auditResults{}
	for commits := range described {
		for _, commit := range commits {
			results = append(results, audit.Judge(commit, opts))
		}
		progress(len(results), int(total.Load()))
	}
	return results, stages.Wait()
}

func (at site) list(ctx context.Context, query git.LogQuery, emit func(unjudged)) error {
	var batch unjudged
	err := at.repo.Log(ctx, query, func(entry git.LogEntry) bool {
		pair := git.DiffPair{Commit: strings.Clone(entry.ID)} // clones let the message's body go
		if len(entry.Parents) > 0 {
			pair.Parent = strings.Clone(entry.Parents[0])
		}
		batch.pairs = append(batch.pairs, pair)
		batch.commits = append(batch.commits, audit.Commit{
			SHA: strings.Clone(entry.Short), Subject: strings.Clone(entry.Subject),
			Merge: len(entry.Parents) > 1, ParentMissing: len(entry.Parents) == 0 && at.atEdge(entry.ID),
		})
		if len(batch.commits) == auditBatch {
			emit(batch)
			batch = unjudged{}
		}
		return true
	})
	if len(batch.commits) > 0 {
		emit(batch)
	}
	return err
}

// describe fills in each commit's files, with the content of those few that its verdict turns on.
func (at site) describe(ctx context.Context, commits []audit.Commit, pairs []git.DiffPair) error {
	changes, err := at.repo.Changes(ctx, pairs...)
	if err != nil {
		return err
	}
	var blobs []string
	readers := map[string][]*audit.Content{}
	want := func(id string, content *audit.Content) {
		if id == "" {
			content.Read = true
			return
		}
		if readers[id] == nil {
			blobs = append(blobs, id)
		}
		readers[id] = append(readers[id], content)
	}
	for i := range commits {
		commit := &commits[i]
		commit.Files = make([]audit.File, len(changes[i]))
		for j, change := range changes[i] {
			commit.Files[j].Path = change.Path
		}
		for _, j := range audit.NeedsContent(*commit) {
			want(changes[i][j].Before, &commit.Files[j].Before)
			want(changes[i][j].After, &commit.Files[j].After)
		}
	}
	if len(blobs) == 0 {
		return nil
	}
	err = at.repo.Blobs(ctx, blobs, maxAuditedBlob, func(id string, text []byte) {
		read := audit.Content{Read: true, Text: string(text)}
		for _, content := range readers[id] {
			*content = read
		}
	})
	if ctx.Err() != nil {
		return err
	}
	return nil // git dies on a blob that a partial clone lacks; verdicts allow for unread content
}
