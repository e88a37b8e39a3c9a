package referee

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dosd/client"
	"dosd/internal/proc"
	"dosd/kernel"
	"dosd/lease"
)

// waiter is a refused request that waits in line.
type waiter struct {
	*ask
	// wanted has an empty claim if any autopick lane will do; it then reserves nothing.
	wanted *lease.Lease
	// answered is closed once result and err are set.
	answered chan struct{}
	result   client.Grant
	err      error
}

// enqueue puts a refused request in line, unless it would deadlock there.
func (r *Referee) enqueue(a *ask, refusal kernel.Decision) (*waiter, kernel.Decision) {
	wanted := &lease.Lease{Repo: a.repo.key, Claim: refusal.Claim, Holder: a.holder, AcquiredAt: time.Now()}
	if cycle := a.repo.Deadlock(wanted); cycle != nil {
		return nil, refusal.Deadlocked(cycle)
	}
	a.repo.Enqueue(wanted)
	a.place = wanted.Token
	w := &waiter{ask: a, wanted: wanted, answered: make(chan struct{})}
	a.repo.line = append(a.repo.line, w)
	r.stirred[a.repo] = struct{}{} // those it now waits for may pass others
	r.record(client.Event{Repo: a.repo.key, Kind: "lease.waiting", RunID: a.holder.RunID, Owner: a.holder.Owner, Detail: refusal.Reason})
	if run := r.runs[a.holder.RunID]; run != nil {
		run.waits++
	}
	return w, refusal
}

// serveLine grants, in order, every waiter that nothing stands before.
func (r *Referee) serveLine(repo *repo) {
	for _, w := range slices.Clone(repo.line) {
		if run := r.runs[w.holder.RunID]; run != nil && !run.Live() {
			r.answer(w, client.Grant{}, fmt.Errorf("run %s stopped while it waited: %s", run.ID, run.Stop.Cause))
			continue
		}
		if cycle := repo.Deadlock(w.wanted); cycle != nil {
			r.answerWith(w, w.decide().Deadlocked(cycle))
		} else if w.blocked() {
			r.reclaimFor(w.ask, &w.wanted.Claim)
		} else if decision := w.decide(); decision.Conflict == nil { // a grant, or a refusal that no waiting cures
			r.answerWith(w, decision)
		}
	}
}

// blocked spares a waiter that is plainly still blocked the wording of a refusal.
func (w *waiter) blocked() bool {
	for range w.obstacles(&w.wanted.Claim) {
		return true
	}
	return false
}

func (r *Referee) answerWith(w *waiter, decision kernel.Decision) {
	result, err := r.conclude(w.ask, decision)
	r.answer(w, result, err)
}

func (r *Referee) answer(w *waiter, result client.Grant, err error) {
	w.repo.Wanted.Remove(w.wanted)
	w.repo.line = slices.DeleteFunc(w.repo.line, func(other *waiter) bool { return other == w })
	if len(w.repo.line) > 0 {
		r.stirred[w.repo] = struct{}{}
	}
	if run := r.runs[w.holder.RunID]; run != nil {
		run.waits--
	}
	w.result, w.err = result, err
	close(w.answered)
}

// await returns the waiter's answer: a grant, or a refusal once its time is up.
func (r *Referee) await(ctx context.Context, w *waiter, limit time.Duration) (client.Grant, error) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if process := w.holder.Process; process.PID != 0 && !w.holder.Command { // a command's death ends its connection
		go func() {
			if proc.AwaitExit(ctx, process) {
				giveUp(fmt.Errorf("the process that waited (pid %d) is gone", process.PID))
			}
		}()
	}
	select {
	case <-w.answered:
	case <-timeout.C:
	case <-ctx.Done():
	}
	err := r.do(func() error {
		select {
		case <-w.answered:
			return w.err
		default:
		}
		if ctx.Err() != nil {
			r.answer(w, client.Grant{}, context.Cause(ctx))
			return w.err
		}
		decision := w.decide()
		if decision.Outcome == kernel.Refuse {
			decision.Reason = "after waiting " + limit.String() + ", " + decision.Reason
		}
		r.answerWith(w, decision)
		return w.err
	})
	return w.result, err
}
