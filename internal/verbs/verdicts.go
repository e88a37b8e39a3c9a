package verbs

import (
	"context"
	"errors"
	"os"
	"strings"

	"dosd/client"
	"dosd/internal/evidence"
	"dosd/internal/git"
	"dosd/internal/mcpcall"
	"dosd/internal/memory"
	"dosd/internal/rpc"
	"dosd/internal/workspace"
	"dosd/kernel/audit"
	"dosd/kernel/citation"
	"dosd/kernel/recall"
	"dosd/kernel/verify"
)

// History gives the verdicts on git history in this process, be it the daemon or a client.
type History struct{ *evidence.Service }

// Verify answers [client.Verify].
func (h History) Verify(ctx context.Context, p client.VerifyParams) (verify.Result, error) {
	ws, err := workspace.FindRepo(p.Workspace)
	if err != nil {
		return verify.Result{}, err
	}
	return h.Service.Verify(ctx, ws, p.Plan, p.Phase)
}

// Audit answers [client.Audit].
func (h History) Audit(ctx context.Context, p client.AuditParams) ([]audit.Result, error) {
	ws, err := workspace.FindRepo(p.Workspace)
	if err != nil {
		return nil, err
	}
	results, err := h.Service.Audit(ctx, ws, p.Ref, audit.Options{DocsOK: p.DocsOK}, progressOf(ctx))
	if errors.Is(err, git.ErrUnknownRef) {
		err = &rpc.Error{Code: rpc.CodeUnknownRef, Message: err.Error()}
	}
	return results, err
}

type progressKey struct{}

// WithProgress has a long audit report how far it has got.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

func progressOf(ctx context.Context) func(done, total int) {
	report, _ := ctx.Value(progressKey{}).(func(done, total int))
	return report
}

// Verify says whether a phase has shipped.
func (s *Session) Verify(ctx context.Context, p client.VerifyParams) (verify.Result, error) {
	return warmOrLocal(ctx, s, client.Verify, p, s.history().Verify)
}

// Audit judges one commit or a range.
func (s *Session) Audit(ctx context.Context, p client.AuditParams) ([]audit.Result, error) {
	if strings.Contains(p.Ref, "..") { // the daemon has nothing warm for a range, and cannot show progress
		return s.history().Audit(ctx, p)
	}
	return warmOrLocal(ctx, s, client.Audit, p, s.history().Audit)
}

// AuditOne judges one commit, and abstains on a ref that names none.
func (s *Session) AuditOne(ctx context.Context, p client.AuditParams) (audit.Result, error) {
	if strings.Contains(p.Ref, "..") {
		return audit.Unreadable(p.Ref), nil
	}
	results, err := s.Audit(ctx, p)
	if rpc.HasCode(err, rpc.CodeUnknownRef) {
		return audit.Unreadable(p.Ref), nil
	} else if err != nil {
		return audit.Result{}, err
	}
	return results[0], nil
}

// warmOrLocal asks a daemon if one can be reached, and otherwise works the answer out here.
func warmOrLocal[P, R any](ctx context.Context, s *Session, method client.Method[P, R], p P, local func(context.Context, P) (R, error)) (R, error) {
	result, err := method.Call(ctx, &s.Running, p)
	if err == nil || ctx.Err() != nil || rpc.HasCode(err, rpc.CodeFailed) || rpc.HasCode(err, rpc.CodeUnknownRef) {
		return result, err
	}
	return local(ctx, p)
}

// MemoriesParams names a store of memories.
type MemoriesParams struct {
	client.Origin
	Store string `json:"store,omitempty" help:"The directory of memories; default Claude Code's for this project."`
}

// RecallParams names one memory.
type RecallParams struct {
	Name string `json:"name" arg:"NAME" required:"true" help:"The memory's name, or its file."`
	MemoriesParams
}

// Recall rechecks one memory against the repository.
func (s *Session) Recall(ctx context.Context, p RecallParams) (recall.Result, error) {
	ws, err := workspace.Find(p.Workspace)
	if err != nil {
		return recall.Result{}, err
	}
	return memory.Recall(ctx, s.gitOf(ws), ws, p.Name, p.Store)
}

// RecallAll rechecks every memory in a store, the stale ones first.
func (s *Session) RecallAll(ctx context.Context, p MemoriesParams) ([]recall.Result, error) {
	ws, err := workspace.Find(p.Workspace)
	if err != nil {
		return nil, err
	}
	return memory.VerifyAll(ctx, s.gitOf(ws), ws, p.Store)
}

// CitationParams is a legal citation to check.
type CitationParams struct {
	Cite        string `json:"cite" arg:"CITE" required:"true" help:"The citation, such as 576 U.S. 644."`
	ClaimedName string `json:"claimed_name,omitempty" flag:"name" help:"The case name that it is said to have."`
	Quote       string `json:"quote,omitempty" help:"Words said to be in the opinion."`
	Base        string `json:"base,omitempty" only:"mcp" help:"Leave empty: only the operator's server is ever asked."`
	Token       string `json:"token,omitempty" only:"mcp" help:"An API token; default the operator's."`
}

// Cite checks a citation against CourtListener. dos-mcp does the asking, because
// linking an HTTP client would slow the start of every other dos command.
func Cite(ctx context.Context, p CitationParams) (citation.Result, error) {
	return mcpcall.Call[citation.Result](ctx, os.Environ(), CitationTool.Name, p)
}
