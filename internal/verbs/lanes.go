package verbs

import (
	"context"
	"errors"
	"time"

	"dosd/client"
	"dosd/internal/git"
	"dosd/internal/request"
	"dosd/internal/workspace"
	"dosd/kernel"
)

// Arbitrate says whether a claim could be held. Against leases that the caller passes in, it needs no daemon.
func (s *Session) Arbitrate(ctx context.Context, p client.ArbitrateParams) (kernel.Decision, error) {
	if p.LiveLeases == nil {
		return client.Arbitrate.Call(ctx, &s.Daemon, p)
	}
	claim, err := request.Read(p.Workspace, p.Want, p.LiveLeases)
	if err != nil {
		return kernel.Decision{}, err
	}
	claim.Force = p.Force
	return claim.Decide(nil, time.Now()), nil
}

// Configured returns a workspace and its settings.
func Configured(dir string) (workspace.Workspace, *workspace.Config, error) {
	ws, err := workspace.Find(dir)
	if err != nil {
		return ws, nil, err
	}
	config, err := ws.Config()
	return ws, config, err
}

// Reasons is a workspace's vocabulary of refusals.
type Reasons struct {
	Workspace string            `json:"workspace"`
	Count     int               `json:"count"`
	Reasons   kernel.Vocabulary `json:"reasons"`
}

// RefuseReasons lists the vocabulary.
func RefuseReasons(_ context.Context, p client.Origin) (Reasons, error) {
	ws, config, err := Configured(p.Workspace)
	if err != nil {
		return Reasons{}, err
	}
	return Reasons{Workspace: ws.Root, Count: len(config.Reasons), Reasons: config.Reasons}, nil
}

// ReasonParams names a reason.
type ReasonParams struct {
	ReasonClass string `json:"reason_class" arg:"TOKEN" required:"true" help:"The token, such as LANE_DRAINED."`
	client.Origin
}

// CheckReason says whether a token is in the vocabulary.
func CheckReason(_ context.Context, p ReasonParams) (kernel.ReasonCheck, error) {
	_, config, err := Configured(p.Workspace)
	if err != nil {
		return kernel.ReasonCheck{}, err
	}
	return config.Reasons.Check(p.ReasonClass), nil
}

// ScopeParams says which change to hold against which lane.
type ScopeParams struct {
	client.Origin
	Lane   string   `json:"lane" help:"The lane; without one, everything is allowed."`
	Files  []string `json:"files" flag:"file" rest:"true" help:"A changed file; repeatable."`
	Staged bool     `json:"staged" help:"Check the staged files."`
	Base   string   `json:"base" help:"Check base..head; default HEAD."`
	Head   string   `json:"head" help:"The end of the range; default HEAD."`
}

// ScopeGate checks that a change stays in its lane.
func (s *Session) ScopeGate(ctx context.Context, p ScopeParams) (gate kernel.ScopeGate, err error) {
	ws, config, err := Configured(p.Workspace)
	if err != nil {
		return gate, err
	}
	files := make([]string, len(p.Files))
	for i, name := range p.Files {
		if files[i], err = ws.File(name); err != nil {
			return gate, err
		}
	}
	switch repo := s.gitOf(ws); {
	case len(files) > 0:
	case repo == nil:
		err = errors.New(ws.Root + " is not in a git repository; name the files")
	case p.Staged:
		files, err = repo.Staged(ctx)
	default:
		files, err = changedBetween(ctx, repo, p.Base, p.Head)
	}
	return kernel.GateScope(config.Lanes, p.Lane, files), err
}

func changedBetween(ctx context.Context, repo *git.Repo, ends ...string) (files []string, err error) {
	for i, ref := range ends {
		if ref == "" {
			ref = "HEAD"
		}
		if ends[i], err = repo.Resolve(ctx, ref); err != nil {
			return nil, err
		}
	}
	out, err := repo.Output(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", ends[0], ends[1])
	return git.SplitNames(out), err
}

// GuardCommit asks whether the staged files hold another run's work.
func (s *Session) GuardCommit(ctx context.Context, origin client.Origin) (client.GuardResult, error) {
	ws, err := workspace.FindRepo(origin.Workspace)
	if err != nil {
		return client.GuardResult{}, err
	}
	staged, err := s.gitOf(ws).Staged(ctx)
	if err != nil {
		return client.GuardResult{}, err
	}
	return client.GuardCommit.Call(ctx, &s.Daemon, client.GuardParams{Origin: origin, Staged: staged})
}
