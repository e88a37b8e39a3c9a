package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dosd/client"
	"dosd/internal/git"
	"dosd/internal/rpc"
	"dosd/kernel/lab"
	"dosd/lease"
)

// ForkParams is the parameters of [Service.Fork].
type ForkParams struct {
	client.Origin
	Names      []string `json:"names" flag:"name" required:"true" help:"A short name for each fork."`
	Hypotheses []string `json:"hypotheses,omitempty" flag:"hypothesis" help:"What each fork tries, in the order of the names."`
	Base       string   `json:"from,omitempty" help:"A snapshot or fork to start from; default the present files."`
}

// Forked is the result of [Service.Fork] and [Service.Diagnose].
type Forked struct {
	// Diagnosis is set by a diagnosis, and Snapshot is what the forks start from.
	Diagnosis string    `json:"diagnosis,omitempty"`
	Snapshot  string    `json:"snapshot,omitempty"`
	Forks     []NewFork `json:"forks"`
	lab.Refusal
	Interpretation string `json:"interpretation"`
}

// NewFork is where to try a hypothesis.
type NewFork struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Path       string `json:"path"`
	Hypothesis string `json:"hypothesis,omitempty"`
}

// Fork makes a directory for each name, with the same files in all. It makes all or none.
func (s Service) Fork(ctx context.Context, p ForkParams) (result Forked, err error) {
	if len(p.Names) == 0 {
		return result, errors.New("name at least one fork")
	}
	forks, err := draftForks(p.Names, p.Hypotheses)
	if err != nil {
		return result, err
	}
	at, err := s.openSwept(ctx, p.Origin)
	if err != nil {
		return result, err
	}
	defer at.close()
	if p.Base == "" {
		p.Base = lab.Here
	}
	from, err := at.contentOf(ctx, p.Base)
	if err != nil {
		return result, err
	}
	base := at.here.snapshot(from.tree, lab.ForForking)
	if base.In, base.Parent = "", ""; from.record != nil {
		base.Parent = from.record.ID
	}
	return at.makeForks(ctx, base, forks, from)
}

// DiagnoseParams is the parameters of [Service.Diagnose].
type DiagnoseParams struct {
	client.Origin
	Problem    string   `json:"problem" arg:"PROBLEM" required:"true" help:"What is wrong."`
	Hypotheses []string `json:"hypotheses" flag:"hypothesis" required:"true" help:"Each possible cause; each gets a fork."`
	Names      []string `json:"names,omitempty" flag:"name" help:"A short name for each fork; default its id."`
	Probe      []string `json:"probe,omitempty" help:"The command, already seen to fail on the present files; default the latest such."`
	ProbeFiles []string `json:"probe_files,omitempty" flag:"probe-file" help:"Globs for the probe's own files, besides those it names. A fork that edits one is flagged."`
}

// Diagnose records a problem and forks once for each hypothesis. It runs nothing:
// the probe must already have been seen to fail on the present files.
func (s Service) Diagnose(ctx context.Context, p DiagnoseParams) (result Forked, err error) {
	if strings.TrimSpace(p.Problem) == "" || len(p.Hypotheses) == 0 {
		return result, errors.New("a diagnosis needs a problem and at least one hypothesis")
	}
	forks, err := draftForks(p.Names, p.Hypotheses)
	_, badGlob := lease.NewRegion(p.ProbeFiles, lease.NothingExists)
	if err = errors.Join(err, badGlob, lab.CheckTexts("problem", p.Problem), lab.CheckTexts("probe file", p.ProbeFiles...)); err != nil {
		return result, err
	}
	at, err := s.openSwept(ctx, p.Origin)
	if err != nil {
		return result, err
	}
	defer at.close()
	from, err := at.contentOf(ctx, lab.Here)
	if err != nil {
		return result, err
	}
	checks, err := at.checksOn(ctx, from.tree)
	if err != nil {
		return result, err
	}
	baseline, refusal := lab.Baseline(checks, p.Probe)
	if refusal.Refused() {
		return Forked{Forks: []NewFork{}, Refusal: refusal, Interpretation: refusal.Interpretation()}, nil
	}
	failure, err := at.lookUp(ctx, baseline.ID, lab.ExecKind)
	if err != nil {
		return result, err
	}
	diagnosis := &lab.Diagnosis{Problem: p.Problem, Probe: baseline.Recipe, ProbeFiles: p.ProbeFiles, Baseline: baseline.ID}
	for _, fork := range forks {
		fork.Fork.Diagnosis, fork.Fork.Latest = diagnosis, failure.Exec.On
	}
	if result, err = at.makeForks(ctx, &lab.Record{Parent: failure.Exec.On, Checkout: at.here.checkout(), Tree: from.tree, Diagnosis: diagnosis}, forks, from); err != nil {
		return result, err
	}
	result.Diagnosis, result.Snapshot = result.Snapshot, failure.Exec.On
	result.Interpretation = fmt.Sprintf("Try each hypothesis in its own path, then exec `%s` there: its result decides.", diagnosis.Probe.Command)
	return result, nil
}

func (s *site) checksOn(ctx context.Context, tree string) ([]lab.Check, error) {
	return client.LabChecks.Call(ctx, s.Daemon, client.LabTreeParams{LabKey: s.key, Tree: tree})
}

// draftForks pairs names with hypotheses, either of which may be missing altogether.
func draftForks(names, hypotheses []string) ([]*lab.Record, error) {
	if len(names) > 0 && len(hypotheses) > 0 && len(names) != len(hypotheses) {
		return nil, fmt.Errorf("%d names for %d hypotheses; give one for each, in order", len(names), len(hypotheses))
	}
	if err := errors.Join(lab.CheckTexts("name", names...), lab.CheckTexts("hypothesis", hypotheses...)); err != nil {
		return nil, err
	}
	forks := make([]*lab.Record, max(len(names), len(hypotheses)))
	named := map[string]bool{}
	for i := range forks {
		if forks[i] = (&lab.Record{Fork: &lab.Fork{}}); i < len(hypotheses) {
			forks[i].Fork.Hypothesis = hypotheses[i]
		}
		if i < len(names) {
			if err := lab.CheckForkName(names[i]); err != nil {
				return nil, err
			} else if named[names[i]] {
				return nil, fmt.Errorf("the name %s is given twice", names[i])
			}
			forks[i].Name, named[names[i]] = names[i], true
		}
	}
	return forks, nil
}

// scratch returns a new directory with a tree's files in it. It is the sweep's to remove, if the caller does not.
func (s *site) scratch(ctx context.Context, tree string) (string, error) {
	dir, err := os.MkdirTemp(s.path(scratchName), "")
	if err != nil {
		return "", err
	}
	if err := s.git.CheckOut(ctx, tree, dir, s.here.git(), s.here.Repo); err != nil {
		return "", errors.Join(err, removeAll(dir))
	}
	return dir, nil
}

// makeForks checks out each fork, and then stores them beneath a new record.
func (s *site) makeForks(ctx context.Context, parent *lab.Record, forks []*lab.Record, from content) (result Forked, err error) {
	baseTree, err := s.baseTreeOf(ctx, from)
	if err != nil {
		return result, err
	}
	var made []string
	defer func() {
		if err != nil && !errors.Is(err, rpc.ErrLost) { // if the answer was lost they may be on record, and the sweep will tell
			for _, dir := range made {
				err = errors.Join(err, s.removeFork(dir))
			}
		}
	}()
	for _, fork := range forks {
		dir, err := s.scratch(ctx, from.tree)
		if err != nil {
			return result, err
		}
		fork.Checkout, fork.Tree, fork.Fork.StartTree, fork.Fork.BaseTree = parent.Checkout, from.tree, from.tree, baseTree
		fork.Fork.Path = s.path(forksName, strings.TrimPrefix(fork.Name+"-", "-")+strings.ToLower(rand.Text()[:8]))
		// The new index knows the files already, which spares the first capture reading them all.
		_ = os.Link(filepath.Join(dir, ".git", "index"), s.indexOf(fork.Fork.Path))
		if err := os.Rename(dir, fork.Fork.Path); err != nil {
			return result, err
		}
		made = append(made, fork.Fork.Path)
	}
	stored, err := s.put(context.WithoutCancel(ctx), parent, forks...)
	if err != nil {
		return result, err
	}
	result = Forked{Snapshot: stored.Records[0].ID, Interpretation: "Edit in each fork's own path, then exec a check there. Forks lack ignored files."}
	for _, fork := range stored.Records[1:] {
		result.Forks = append(result.Forks, NewFork{ID: fork.ID, Name: fork.Name, Path: fork.Fork.Path, Hypothesis: fork.Fork.Hypothesis})
	}
	return result, nil
}

// baseTreeOf returns what a new fork's changes are counted from. A fork of a
// fork keeps the first one's base, so that merging it brings the work of both.
func (s *site) baseTreeOf(ctx context.Context, from content) (tree string, err error) {
	origin := from.record
	if origin != nil && origin.In != "" {
		if origin, err = s.lookUp(ctx, origin.In, lab.ForkKind); err != nil {
			return "", err
		}
	}
	if origin != nil && origin.Fork != nil && !origin.Fork.Merged {
		return origin.Fork.BaseTree, nil
	}
	return from.tree, nil
}

// removeFork first moves the directory to where a half-removed one is known for litter.
func (s *site) removeFork(dir string) error {
	litter := s.path(scratchName, filepath.Base(dir))
	if err := os.Rename(dir, litter); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(removeAll(litter), git.Forget(s.indexOf(dir), turnSuffix))
}

// removeAll also removes the read-only directories that some build tools leave.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second removal reports what this could not cure
		}
		return nil
	})
	return os.RemoveAll(dir)
}
