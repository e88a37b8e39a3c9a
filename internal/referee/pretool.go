package referee

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dosd/client"
	"dosd/internal/workspace"
	"dosd/kernel"
	"dosd/kernel/hook"
	"dosd/lease"
	"dosd/ledger"
)

// maxCalls bounds the calls in flight of a host that never reports their end.
const maxCalls = 256

// beforeTool denies a call that would harm another run's work, and otherwise
// leases every file that it would write: all of them, or none.
func (r *Referee) beforeTool(ctx context.Context, call hookCall) (decision hook.Decision, err error) {
	effects := effectsOf(call.Call)
	targets := targetsOf(call.Call, effects)
	if refusal, err := r.guardGit(ctx, call, effects.Git); refusal != "" || err != nil {
		return hook.Decision{Refusal: refusal}, err
	}
	flight := ledger.Call{Shell: call.Call.Command != "", RunsDos: effects.Runs("dos"), Heads: r.headsBefore(ctx, call.Call, effects)}
	for _, t := range targets {
		if !t.tree {
			flight.Writes = append(flight.Writes, t.absolute())
		}
	}
	for mayRetry := true; ; mayRetry = false {
		var freeing []*chore
		decision, err = r.withHookRun(ctx, call, targets, func(run *runner, decision *hook.Decision) error {
			r.resumeTurn(run)
			r.checkOwnFiles(run)
			for _, t := range targets {
				if freeing, decision.Refusal = r.checkWrite(run, t, mayRetry); decision.Refusal != "" {
					return nil
				}
			}
			r.openCall(run, call.Call, flight)
			if call.Call.DosTool != "" {
				decision.Caller = run.ID
			}
			return r.leaseAll(run, targets, flight.Shell)
		})
		if len(freeing) == 0 || err != nil {
			return decision, err
		}
		awaitChores(ctx, freeing)
	}
}

// resumeTurn notes that a run is working, whether or not a prompt was reported.
func (r *Referee) resumeTurn(run *runner) {
	_ = r.takeUp(run) // fails only for a stopped run
	if run.activity.Turn.Over {
		run.activity.Turn = ledger.Turn{}
		r.progress(run)
	}
}

func (r *Referee) openCall(run *runner, call hook.Call, flight ledger.Call) {
	turn := &run.activity.Turn
	if len(turn.Calls) >= maxCalls {
		r.closeCalls(run)
	}
	if turn.Calls == nil {
		turn.Calls = map[string]ledger.Call{}
	}
	turn.Calls[call.ID] = flight
	if head, known := flight.Heads[run.Checkout]; known {
		r.setBase(run, head)
	}
	if call.DosTool != "" {
		if run.mcpCalls == nil {
			run.mcpCalls = map[string]struct{}{}
		}
		run.mcpCalls[call.ID], r.mcpCalls[call.ID] = struct{}{}, run
	}
}

func (run *runner) holder() lease.Holder { return lease.Holder{Owner: run.ID, RunID: run.ID} }

// checkWrite returns the refusal of a write into another's lease. With mayRetry,
// it also returns any chores after which the answer could be different.
func (r *Referee) checkWrite(run *runner, t target, mayRetry bool) (freeing []*chore, refusal string) {
	repo, claim := r.repo(t.Repo), t.claim()
	conflict := repo.FirstHeldAgainst(run.holder(), &claim)
	if conflict == nil {
		return nil, ""
	}
	g := r.grants[conflict.Lease.Token]
	denial := hook.Denial{Path: t.Path, Holder: r.holderOf(g), LeaseID: g.Token.ID(), Handover: r.settings.IdleHandover, Unsalvageable: g.unsalvageable}
	if t.tree {
		denial.Path = cmp.Or(conflict.Subject, t.Path)
	}
	if mayRetry && r.reclaimFor(&ask{repo: repo, holder: run.holder(), place: lease.Front}, &claim) {
		freeing = repo.pendingChores()
	} else {
		r.record(client.Event{
			Repo: t.Repo, Kind: "write.denied", RunID: run.ID, LeaseID: denial.LeaseID, ReasonClass: kernel.LeaseHeld,
			Detail: fmt.Sprintf("%s is held by %s", denial.Path, g.Owner),
		})
	}
	return freeing, denial.Message(time.Now())
}

// leaseAll gives a run each file that it does not hold yet.
func (r *Referee) leaseAll(run *runner, targets []target, byShell bool) error {
	unchecked := map[*checkout][]*grant{}
	for _, t := range targets {
		repo, claim := r.repo(t.Repo), t.claim()
		run.activity.Roamed = run.activity.Roamed || t.Root != run.Checkout
		if held := repo.Held.Find(run.holder(), &claim); held != nil {
			r.grants[held.Token].expectWrite()
			continue
		}
		c := r.checkout(repo, t.Root)
		if t.tree || byShell && time.Since(c.ignored[t.Path]) < ignoredMemory {
			continue
		}
		r.noteOtherWorktrees(run, repo, t)
		g, err := r.issue(repo, run.holder(), claim, 0)
		if err != nil {
			return err
		}
		if g.seen = (fileState{stamp: stampOf(t.absolute()), known: true}); byShell {
			unchecked[c] = append(unchecked[c], g)
		}
	}
	for c, grants := range unchecked {
		r.dropIgnored(c, grants)
	}
	return nil
}

func (g *grant) expectWrite() { g.writes, g.unsalvageable = g.writes+1, nil }

func (r *Referee) noteOtherWorktrees(run *runner, repo *repo, t target) {
	if len(repo.checkouts) < 2 || run.warned[t.absolute()] {
		return
	}
	elsewhere := func(l *lease.Lease) bool { return l.Automatic() && l.Checkout != t.Root && l.RunID != run.ID }
	if others := r.covering(repo, lease.OneFile(t.Path), elsewhere); len(others) > 0 {
		run.note(hook.WorktreeNote(t.Path, r.holderOf(others[0]), others[0].Checkout))
		if run.warned == nil {
			run.warned = map[string]bool{}
		}
		run.warned[t.absolute()] = true
	}
}

// headPatience is how long a command waits for HEAD to be read before it runs.
const headPatience = 100 * time.Millisecond

// headsBefore reads HEAD in each checkout where a command might commit.
func (r *Referee) headsBefore(ctx context.Context, call hook.Call, effects hook.Effects) map[string]string {
	if !effects.MayCommit() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, headPatience)
	defer cancel()
	dirs := []string{call.Dir}
	for _, op := range effects.Git {
		if op.Dir != call.Dir {
			dirs = append(dirs, op.Dir)
		}
	}
	heads := map[string]string{}
	for _, dir := range dirs {
		if ws, err := workspace.FindRepo(dir); err == nil {
			if head, err := r.gitOf(ws).Head(ctx); err == nil {
				heads[ws.Root] = head
			}
		}
	}
	return heads
}
