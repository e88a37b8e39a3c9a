package lab

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"dosd/client"
	"dosd/kernel/lab"
)

// DiscardParams is the parameters of [Service.Discard].
type DiscardParams struct {
	client.Origin
	Fork   string `json:"fork" arg:"FORK" required:"true" help:"The fork's name or id."`
	Reason string `json:"reason,omitempty" help:"Why it did not work; later searches find this."`
}

// Discarded is the result of [Service.Discard].
type Discarded struct {
	Fork string `json:"fork"`
	// Snapshot holds the fork's last files.
	Snapshot       string `json:"snapshot"`
	Interpretation string `json:"interpretation"`
}

// Discard takes a last snapshot of a fork and removes its directory.
func (s Service) Discard(ctx context.Context, p DiscardParams) (result Discarded, err error) {
	if err := lab.CheckTexts("reason", p.Reason); err != nil {
		return result, err
	}
	at, err := s.open(ctx, p.Origin)
	if err != nil {
		return result, err
	}
	defer at.close()
	fork, err := at.lookUp(ctx, p.Fork, lab.ForkKind)
	if err != nil {
		return result, err
	}
	tree, err := at.lastTree(ctx, fork)
	if err != nil {
		return result, err
	}
	last, err := at.discard(ctx, fork, tree, p.Reason)
	return Discarded{Fork: fork.Name, Snapshot: last, Interpretation: "Removed. Its files, but for ignored ones, are kept as " + last + "."}, err
}

// lastTree returns a fork's files, or those last seen if someone has removed its directory.
func (s *site) lastTree(ctx context.Context, fork *lab.Record) (string, error) {
	dir, err := placeOf(fork)
	if _, missing := os.Lstat(fork.Fork.Path); errors.Is(err, errForkGone) && errors.Is(missing, fs.ErrNotExist) {
		return fork.Tree, nil
	} else if err != nil {
		return "", err
	}
	return s.capture(ctx, dir)
}

// discard returns the id of the last snapshot.
func (s *site) discard(ctx context.Context, fork *lab.Record, tree, reason string) (id string, err error) {
	last := place{fork: fork}.snapshot(tree, lab.Discarded)
	if reason != "" && !fork.Fork.Merged { // what was merged is no failure
		last.Snapshot.Claim = reason
		if last.Snapshot.Attempt, _, err = s.attempt(ctx, fork, tree); err != nil {
			return "", err
		}
	}
	if last, err = s.putLastCopy(ctx, last); err != nil {
		return "", err
	}
	s.releaseWithin(ctx, fork.Fork.Path)
	return last.ID, s.removeFork(fork.Fork.Path)
}

// releaseWithin ends the leases that hooks took on a fork's files, whose holders
// would otherwise be warned that the files had changed. Failing that, they end with their runs.
func (s *site) releaseWithin(ctx context.Context, dir string) {
	origin := client.Origin{Workspace: dir}
	leases, _ := client.Leases.Call(ctx, s.Daemon, origin)
	for _, l := range leases {
		if l.Checkout == dir {
			s.release(ctx, origin, client.Held{Owner: l.Owner, LeaseIDs: []string{l.LeaseID}})
		}
	}
}
