package referee

import (
	"context"
	"slices"
	"time"

	"dosd/ledger"
	"dosd/liveness"
)

// maxEvents bounds the event log, whatever the retention.
const maxEvents = 1_000_000

// Sweep forgets what is older than the retention: events, lost leases, salvaged
// files and finished runs. A run that can still be resumed stays.
func (r *Referee) Sweep(ctx context.Context) error {
	cutoff := time.Now().Add(-r.settings.Retention)
	var expired []snapshot
	inUse := map[string]bool{}
	err := r.do(func() error {
		for _, loss := range r.losses.byToken {
			if loss.At.Before(cutoff) {
				r.forgetLoss(loss)
			}
		}
		for _, run := range r.runs {
			r.expireSalvage(run, cutoff)
			for _, saved := range run.Salvage {
				inUse[saved.Content] = true
			}
			if run.Live() && run.Process.PID == 0 && r.silence(run) > r.settings.Retention && !run.unfinished() {
				r.stop(run, liveness.Dead, "it was never heard from again")
			} else if !run.Live() && run.Stop.At.Before(cutoff) && !run.unfinished() && len(run.grants) == 0 {
				expired = append(expired, run.snapshot())
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, s := range expired {
		if len(s.Steps) > 0 && s.AdoptedBy == "" && r.gitFor(&s.Run) != nil {
			if confirmed, err := r.confirm(ctx, s); err != nil || len(confirmed.Unverified()) > 0 {
				continue
			}
		}
		r.soon(func() {
			if run := r.runs[s.ID]; run.revision == s.revision {
				r.forget(run)
			}
		})
	}
	r.Vault.Sweep(inUse, cutoff)
	return r.Store.ExpireEvents(ctx, cutoff, maxEvents)
}

func (r *Referee) expireSalvage(run *runner, cutoff time.Time) {
	old := func(saved ledger.Salvaged) bool { return saved.At.Before(cutoff) }
	if slices.ContainsFunc(run.Salvage, old) {
		run.Salvage = slices.DeleteFunc(slices.Clone(run.Salvage), old)
		r.save(run)
	}
}

func (r *Referee) forget(run *runner) {
	delete(r.runs, run.ID)
	delete(r.repo(run.Repo).runs, run)
	delete(r.unsaved, run)
	for _, key := range run.keys() {
		if r.agents[key] == run {
			delete(r.agents, key)
		}
	}
	if run.parent != nil {
		run.parent.children = slices.DeleteFunc(run.parent.children, func(child *runner) bool { return child == run })
	}
	r.histories.Remove(run.ID)
	r.batch.DeleteRun(run.ID)
}
