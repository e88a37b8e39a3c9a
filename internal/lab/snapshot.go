package lab

import (
	"context"
	"fmt"
	"path/filepath"
	"syscall"

	"dosd/client"
	"dosd/internal/git"
	"dosd/internal/workspace"
	"dosd/kernel/lab"
)

// SnapshotParams is the parameters of [Service.Snapshot].
type SnapshotParams struct {
	client.Origin
	Label string `json:"label,omitempty" help:"A name to use in place of its id."`
}

// Snapshotted is the result of [Service.Snapshot].
type Snapshotted struct {
	ID             string `json:"id"`
	Label          string `json:"label,omitempty"`
	Tree           string `json:"tree"`
	Interpretation string `json:"interpretation"`
}

// Snapshot saves the caller's files as they are.
func (s Service) Snapshot(ctx context.Context, p SnapshotParams) (result Snapshotted, err error) {
	if err := lab.CheckLabel(p.Label); err != nil {
		return result, err
	}
	at, err := s.openSwept(ctx, p.Origin)
	if err != nil {
		return result, err
	}
	defer at.close()
	tree, err := at.capture(ctx, at.here)
	if err != nil {
		return result, err
	}
	snapshot := at.here.snapshot(tree, lab.Asked)
	snapshot.Name = p.Label
	if snapshot, err = at.putOne(ctx, snapshot); err != nil {
		return result, err
	}
	return Snapshotted{ID: snapshot.ID, Label: p.Label, Tree: tree, Interpretation: "Saved, without ignored files. Restore " + snapshot.ID + " to come back here."}, nil
}

// snapshot returns the record, not yet stored, of a place's files.
func (p place) snapshot(tree string, cause lab.Cause) *lab.Record {
	r := &lab.Record{Checkout: p.checkout(), Tree: tree, Snapshot: &lab.Snapshot{Cause: cause}}
	if p.fork != nil {
		r.In, r.Parent = p.fork.ID, p.fork.ID
	}
	return r
}

func (p place) git() *git.Repo { return git.Open(p.GitDir, p.Root) }

// turnSuffix names the lock beside a mirror's index.
const turnSuffix = ".turn"

func (s *site) indexOf(root string) string { return s.path(mirrorsName, digest(root)) }

// mirror returns a place's mirror, which is the caller's alone until it closes its Lock.
func (s *site) mirror(ctx context.Context, p place) (m git.Mirror, err error) {
	m = git.Mirror{Private: s.git, Of: p.git(), Index: s.indexOf(p.Root)}
	if state := filepath.Dir(s.labs); workspace.Within(p.Root, state) {
		m.Skip = workspace.Relative(p.Root, state)
	}
	m.Lock, err = lock(ctx, m.Index+turnSuffix, syscall.LOCK_EX)
	return m, err
}

// capture returns the tree of a place's files as they are now.
func (s *site) capture(ctx context.Context, p place) (string, error) {
	m, err := s.mirror(ctx, p)
	if err != nil {
		return "", err
	}
	defer m.Lock.Close()
	return m.Capture(ctx)
}

// content is some files: a place's as they are now, or a record's.
type content struct {
	tree string
	// live is set for a place, and record for all but the caller's checkout.
	live   *place
	record *lab.Record
}

// contentOf returns what a name stands for: the present files of the caller or
// of a fork, the last ones of a fork that is gone, or a snapshot's or an execution's.
func (s *site) contentOf(ctx context.Context, ref string) (c content, err error) {
	if ref == lab.Here {
		c.live, c.record = &s.here, s.here.fork
	} else if c.record, err = s.lookUp(ctx, ref, ""); err != nil {
		return c, err
	} else if c.tree = c.record.Tree; c.tree == "" {
		return c, fmt.Errorf("%s has no files; name a snapshot, a fork or an exec", c.record.ID)
	} else if c.record.Fork != nil {
		if fork, err := placeOf(c.record); err == nil {
			c.live = &fork
		}
	}
	if c.live != nil {
		c.tree, err = s.capture(ctx, *c.live)
	}
	return c, err
}

// snapshotOf returns the id of a snapshot of some content, taking one if there is none.
func (s *site) snapshotOf(ctx context.Context, c content, cause lab.Cause) (string, error) {
	switch r := c.record; {
	case r == nil || r.Tree != c.tree:
		snapshot, err := s.putOne(ctx, c.live.snapshot(c.tree, cause))
		if err != nil {
			return "", err
		}
		return snapshot.ID, nil
	case r.Fork != nil:
		return r.Fork.Latest, nil
	case r.Exec != nil:
		return r.Exec.On, nil
	}
	return c.record.ID, nil
}
