package e2e

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"dosd/client"
	"dosd/internal/rpc"
	"dosd/kernel"
	"dosd/lease"
	"dosd/test/world"
)

// Sample files, enough to tell the regions apart.
const (
	payGo = 1 << iota
	apiMD
	pageJS
	webMD
	readme
)

// regions gives each glob the files that it covers, so that the model shares no code with the product.
var regions = []struct {
	glob  string
	files uint
}{
	{"src", payGo | apiMD | pageJS | webMD}, {"src/api/**", payGo | apiMD}, {"src/web/*", pageJS | webMD},
	{"*.md", apiMD | webMD | readme}, {"src/api/pay.go", payGo}, {"README.md", readme},
}

const workers = 6

// move is one worker's acquire, or with no files its release. A worker holds one lease at a time.
type move struct {
	worker int
	files  uint
	shared bool
}

// outcome is unknown if the daemon died before it answered.
type outcome struct {
	ok, unknown bool
	token       lease.Token
}

type table struct {
	held   [workers]move
	tokens [workers]lease.Token
	last   lease.Token
}

// step returns the tables that may follow a move with that outcome. A token
// of zero stands for one that was granted in an answer that never arrived.
func (t table) step(m move, o outcome) (next []any) {
	if o.unknown {
		next = append(next, t)
	}
	holding := t.held[m.worker].files != 0
	if m.files == 0 {
		if t.held[m.worker], t.tokens[m.worker] = (move{}), 0; o.unknown || o.ok == holding {
			next = append(next, t)
		}
		return next
	}
	free := !slices.ContainsFunc(t.held[:], func(other move) bool {
		return other.worker != m.worker && other.files&m.files != 0 && (!other.shared || !m.shared)
	})
	switch {
	case !o.unknown && o.ok != free:
	case !free:
		next = append(next, t)
	case holding && (o.unknown || t.tokens[m.worker] == 0 || t.tokens[m.worker] == o.token), !holding && (o.unknown || o.token > t.last):
		t.held[m.worker], t.tokens[m.worker], t.last = m, o.token, max(t.last, o.token)
		next = append(next, t)
	}
	return next
}

func linearizable(history []porcupine.Operation) bool {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{table{}} },
		Step: func(state, input, output any) []any { return state.(table).step(input.(move), output.(outcome)) },
	}
	return porcupine.CheckOperations(model.ToModel(), history)
}

func TestTheModelRejectsBadHistories(t *testing.T) {
	t.Parallel()
	first := porcupine.Operation{Input: move{0, 0b11, false}, Output: outcome{ok: true, token: 5}, Call: 1, Return: 2}
	for name, c := range map[string]struct {
		move
		outcome
		legal bool
	}{
		"a refusal":          {move{1, 0b01, true}, outcome{}, true},
		"a grant elsewhere":  {move{1, 0b100, false}, outcome{ok: true, token: 6}, true},
		"a double grant":     {move{1, 0b01, true}, outcome{ok: true, token: 6}, false},
		"a wrong refusal":    {move{1, 0b100, false}, outcome{}, false},
		"a falling token":    {move{1, 0b100, false}, outcome{ok: true, token: 4}, false},
		"a forgotten lease":  {move{worker: 0}, outcome{}, false},
		"a second own token": {move{0, 0b11, false}, outcome{ok: true, token: 6}, false},
	} {
		second := porcupine.Operation{Input: c.move, Output: c.outcome, Call: 3, Return: 4}
		want(t, name, linearizable([]porcupine.Operation{first, second}), c.legal)
	}
}

// recorder notes calls on one clock of its own.
type recorder struct {
	clock   atomic.Int64
	mu      sync.Mutex
	history []porcupine.Operation
}

// until repeats a call until a daemon answers it, noting every attempt that one may have run.
func (r *recorder) until(t *testing.T, m move, attempt func() (outcome, error)) outcome {
	for t.Context().Err() == nil {
		op := porcupine.Operation{ClientId: m.worker, Input: m, Call: r.clock.Add(1)}
		result, err := attempt()
		result.unknown = err != nil
		op.Output, op.Return = result, r.clock.Add(1)
		if err != nil && !errors.Is(err, rpc.ErrLost) && !errors.Is(err, client.ErrNotRunning) && !rpc.HasCode(err, rpc.CodeStopping) {
			t.Error(err)
			break
		}
		if err == nil || errors.Is(err, rpc.ErrLost) {
			r.mu.Lock()
			r.history = append(r.history, op)
			r.mu.Unlock()
		}
		if err == nil {
			return result
		}
		time.Sleep(time.Millisecond) // only spares the processor
	}
	return outcome{}
}

func TestConcurrentLeasesAreLinearizableAcrossACrash(t *testing.T) {
	w := newWorld(t)
	const rounds = 60
	var r recorder
	var work sync.WaitGroup
	var grants, refusals atomic.Int64
	halfway, restarted := make(chan struct{}), make(chan struct{})
	acquireOnce := client.Acquire
	acquireOnce.Repeatable = false // so that each attempt is an operation of its own
	for worker := range workers {
		c, owner := w.Client(), fmt.Sprint("worker", worker)
		work.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), math.MaxUint32))
			for round := range rounds {
				if round == rounds/2 && worker == 0 {
					close(halfway)
				} else if round == rounds*3/4 {
					<-restarted
				}
				region := regions[random.IntN(len(regions))]
				params := claim(w, owner, region.glob)
				params.Shared = random.IntN(2) == 0
				granted := r.until(t, move{worker, region.files, params.Shared}, func() (outcome, error) {
					grant, err := acquireOnce.Call(t.Context(), c, params)
					return outcome{ok: grant.Outcome == kernel.Acquire, token: grant.Token}, err
				})
				if !granted.ok {
					refusals.Add(1)
					continue
				}
				grants.Add(1)
				r.until(t, move{worker: worker}, func() (outcome, error) {
					released, err := client.Release.Call(t.Context(), c, client.HeldParams{Origin: params.Origin, Identity: params.Identity})
					return outcome{ok: released.Released}, err
				})
			}
		})
	}
	<-halfway
	world.Signal(w.StateDir, syscall.SIGKILL)
	w.Client()
	close(restarted)
	work.Wait()

	t.Logf("%d operations, %d grants, %d refusals", len(r.history), grants.Load(), refusals.Load())
	want(t, "there were both grants and refusals", grants.Load() > 0 && refusals.Load() > 0, true)
	want(t, "linearizable", linearizable(r.history), true)
	want(t, "holders left", holders(w), "")
}

func TestExactlyOneSuccessorAdopts(t *testing.T) {
	w := newWorld(t)
	run := w.Dos(0, "run", "start", "--goal", "Coupons", "--step", "api=src/api")
	w.Dos(0, "lease", "acquire", "--run-id", run, "--tree", "src/api")
	w.Dos(0, "run", "suspend", run)
	var rivals []*job
	for range 8 {
		rivals = append(rivals, start(t, w.Command("dos", "resume", "--json", "--adopt", "--run-id", run)))
	}
	var successors []string
	for _, rival := range rivals {
		if answer := rival.line(); rival.exit() == 0 {
			successors = append(successors, field(answer, "adoption.successor"))
		} else {
			check(t, mismatches(answer, "adoption.reason~already adopted"))
		}
	}
	if len(successors) != 1 {
		t.Fatalf("successors: %q", successors)
	}
	want(t, "holders", holders(w), successors[0])
	want(t, "runs", field(w.Dos(0, "run", "list", "--json"), "len"), "2")
}
