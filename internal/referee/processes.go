package referee

import (
	"context"
	"errors"
	"fmt"

	"dosd/client"
	"dosd/internal/proc"
	"dosd/lease"
	"dosd/liveness"
)

// watch is a process, and the leases and runs that end with it.
type watch struct {
	process lease.Process
	stop    context.CancelFunc
	grants  map[*grant]struct{}
	runs    map[*runner]struct{}
}

// processKey leaves out the group, which a process may gain later.
type processKey struct {
	pid   int
	birth string
}

func keyOf(p lease.Process) processKey { return processKey{p.PID, p.Birth} }

// callersProcess returns the process that a caller names, or with self the caller's own.
func callersProcess(ctx context.Context, pid int, self bool) (lease.Process, error) {
	if self {
		pid = proc.Calling(ctx)
	} else if pid == 0 {
		return lease.Process{}, nil
	}
	if !proc.SharesPIDs(proc.Calling(ctx)) {
		return lease.Process{}, errors.New("dosd runs in another PID namespace, so it cannot watch this process")
	}
	info, err := proc.Find(pid)
	return info.Process, err
}

// watch returns the watch on a process, starting it if need be.
func (r *Referee) watch(p lease.Process) *watch {
	w := r.watches[keyOf(p)]
	if w == nil {
		w = &watch{process: p, grants: map[*grant]struct{}{}, runs: map[*runner]struct{}{}}
		r.watches[keyOf(p)] = w
		r.startWatching(w)
	}
	return w
}

func (r *Referee) startWatching(w *watch) {
	ctx, stop := context.WithCancel(r.life)
	w.stop = stop
	go func(p lease.Process) {
		if proc.AwaitExit(ctx, p) {
			r.soon(func() {
				if ctx.Err() == nil {
					r.bury(w)
				}
			})
		}
	}(w.process)
}

func (r *Referee) dropIfUnused(w *watch) {
	if len(w.grants)+len(w.runs) == 0 {
		w.stop()
		delete(r.watches, keyOf(w.process))
	}
}

// processLives is true of a lease that is bound to no process, or to one not yet buried.
func (r *Referee) processLives(g *grant) bool {
	return g.Process.PID == 0 || r.watches[keyOf(g.Process)] != nil
}

// bury ends what was bound to a process that has gone.
func (r *Referee) bury(w *watch) {
	w.stop()
	delete(r.watches, keyOf(w.process))
	cause := fmt.Sprintf("its process (pid %d) is gone", w.process.PID)
	for run := range w.runs {
		r.stop(run, liveness.Dead, cause)
	}
	for g := range w.grants {
		r.retire(retirement{grants: []*grant{g}, cause: cause})
	}
}

// buryTheDead settles, before the first call is served, who died while no daemon ran.
func (r *Referee) buryTheDead() {
	for _, w := range r.watches {
		if !proc.Alive(w.process) {
			r.bury(w)
		}
	}
}

// Attach answers [client.Attach].
func (r *Referee) Attach(ctx context.Context, p client.AttachParams) (client.None, error) {
	process, err := callersProcess(ctx, 0, true)
	if err != nil {
		return client.None{}, err
	}
	if process.Group = p.Group; p.Group <= 1 {
		return client.None{}, fmt.Errorf("%d is no process group", p.Group)
	}
	return client.None{}, r.do(func() error {
		w := r.watches[keyOf(process)]
		if w == nil {
			return nil
		}
		w.stop()
		w.process = process
		r.startWatching(w)
		for g := range w.grants {
			g.Process = process
			r.batch.PutLease(g.Lease)
		}
		for run := range w.runs {
			run.Process = process
			r.save(run)
		}
		return nil
	})
}
