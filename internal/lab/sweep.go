package lab

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"dosd/client"
	"dosd/internal/workspace"
	"dosd/kernel/lab"
)

const sweepEvery = 24 * time.Hour

// Swept is the result of [Service.Sweep].
type Swept struct {
	// Expired names the forks that had outlived the retention, and Orphans the directories that no record named.
	// The files of both are kept as snapshots.
	Expired []string `json:"expired"`
	Orphans []string `json:"orphans"`
	// Trees counts the pinned trees that no record needed any more.
	Trees int `json:"trees"`
	// Notices names what could not be saved, and so was left.
	client.Notices
}

var errBusy = errors.New("the lab is in use; sweep when its commands have ended")

// Sweep applies the retention to a lab's files, and clears up after crashes.
// It does the same for the labs of repositories that are gone.
func (s Service) Sweep(ctx context.Context, origin client.Origin) (Swept, error) {
	at, err := s.open(ctx, origin)
	if err != nil {
		return Swept{}, err
	}
	at.close()
	swept, err := at.sweep(ctx)
	if err != nil {
		return swept, err
	}
	labs, err := os.ReadDir(at.labs)
	for _, entry := range labs {
		if err := s.siteOf(at.labs, entry.Name()).sweepIfAbandoned(ctx); err != nil {
			swept.Notices.Notices = append(swept.Notices.Notices, err.Error())
		}
	}
	return swept, err
}

// openSwept is [Service.open] after a sweep, if the last was a day ago. No verb depends on that, so its failure is not reported.
func (s Service) openSwept(ctx context.Context, origin client.Origin) (*site, error) {
	if at, err := s.find(ctx, origin); err == nil && at.here.fork == nil {
		if last, err := os.Stat(at.path(originName)); err == nil && time.Since(last.ModTime()) > sweepEvery {
			_, _ = s.Sweep(ctx, origin)
		}
	}
	return s.open(ctx, origin)
}

// sweepIfAbandoned sweeps the lab of a repository that is gone, and removes it once it holds nothing.
func (s *site) sweepIfAbandoned(ctx context.Context) error {
	repo, _ := os.ReadFile(s.path(originName))
	if _, err := os.Stat(string(repo)); len(repo) == 0 || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := s.sweep(ctx); err != nil {
		return err
	}
	pinned, err := s.git.Pinned()
	if err != nil || len(pinned) > 0 {
		return err
	}
	if err := os.Remove(s.path(forksName)); err != nil { // something in it could not be saved
		return err
	}
	return removeAll(s.path())
}

// sweep needs the lab to itself: only then is a directory or a pin without a record an orphan.
func (s *site) sweep(ctx context.Context) (swept Swept, err error) {
	alone, err := lock(ctx, s.path(lockName), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return swept, errBusy
	} else if err != nil {
		return swept, err
	}
	defer alone.Close()
	if err := os.Chtimes(s.path(originName), time.Time{}, time.Now()); err != nil {
		return swept, err
	}
	if swept, err = s.sweepForks(ctx); err != nil {
		return swept, err
	}
	pinned, err := s.git.Pinned()
	if err != nil {
		return swept, err
	}
	stock, err := client.LabStock.Call(ctx, s.Daemon, client.LabStockParams{LabKey: s.key, Trees: pinned})
	if err != nil {
		return swept, err
	}
	for _, tree := range stock.Unused {
		if err := s.git.Unpin(tree); err != nil {
			return swept, err
		}
	}
	swept.Trees = len(stock.Unused)
	// The mirrors go before the collection, because they may name content that is not pinned.
	for _, name := range []string{mirrorsName, scratchName} {
		if err := errors.Join(removeAll(s.path(name)), os.MkdirAll(s.path(name), 0o700)); err != nil {
			return swept, err
		}
	}
	return swept, s.git.Collect(ctx)
}

func (s *site) sweepForks(ctx context.Context) (Swept, error) {
	swept := Swept{Expired: []string{}, Orphans: []string{}}
	stock, err := client.LabStock.Call(ctx, s.Daemon, client.LabStockParams{LabKey: s.key})
	if err != nil {
		return swept, err
	}
	dirs, err := os.ReadDir(s.path(forksName))
	if err != nil {
		return swept, err
	}
	note := func(done *[]string, name string, removed bool, err error) {
		if err != nil {
			swept.Notices.Notices = append(swept.Notices.Notices, name+" was left: "+err.Error())
		} else if removed {
			*done = append(*done, name)
		}
	}
	for _, dir := range dirs {
		// By name, because the state directory may have moved since a path was recorded.
		if !slices.ContainsFunc(stock.Forks, func(fork *lab.Record) bool { return filepath.Base(fork.Fork.Path) == dir.Name() }) {
			note(&swept.Orphans, dir.Name(), true, s.removeOrphan(ctx, s.path(forksName, dir.Name())))
		}
	}
	for _, fork := range stock.Forks {
		if fork.Fork.Active.Before(stock.Cutoff) {
			removed, err := s.expire(ctx, fork)
			note(&swept.Expired, fork.Name, removed, err)
		}
	}
	return swept, nil
}

// expire discards an old fork, unless its files have changed since they were last seen.
func (s *site) expire(ctx context.Context, fork *lab.Record) (removed bool, err error) {
	tree, err := s.lastTree(ctx, fork)
	if err != nil {
		return false, err
	} else if tree != fork.Tree {
		_, err = s.putOne(ctx, place{fork: fork}.snapshot(tree, lab.Swept))
		return false, err
	}
	_, err = s.discard(ctx, fork, tree, "")
	return true, err
}

// removeOrphan saves a directory's files first, since it may be its record that was lost.
func (s *site) removeOrphan(ctx context.Context, dir string) error {
	ws, err := workspace.FindRepo(dir)
	if err != nil || ws.Root != dir {
		return errForkGone
	}
	tree, err := s.capture(ctx, place{Workspace: ws})
	if err != nil {
		return err
	}
	if _, err := s.putLastCopy(ctx, &lab.Record{Name: filepath.Base(dir), Tree: tree, Snapshot: &lab.Snapshot{Cause: lab.Swept}}); err != nil {
		return err
	}
	return s.removeFork(dir)
}
