package referee

import (
	"context"
	"fmt"
	"slices"

	"dosd/client"
	"dosd/internal/workspace"
	"dosd/kernel/hook"
	"dosd/lease"
	"dosd/ledger"
)

// written is a file that a finished call named, as it is now.
type written struct {
	target
	fileState
}

// afterTool records what a call did: the files it wrote, the commits it made,
// the tests it ran, and whether it only repeated itself.
func (r *Referee) afterTool(ctx context.Context, call hookCall) (hook.Decision, error) {
	var flight ledger.Call
	var run *runner
	opened, duplicate, hashLike := false, false, ""
	r.soon(func() {
		if run = r.agents[agentKey{call.Session, call.Agent}]; run != nil {
			flight, opened = run.activity.Turn.Calls[call.Call.ID]
			duplicate, run.closed, hashLike = !opened && run.closed == call.Call.ID && call.Call.ID != "", "", run.StartSHA
		}
	})
	if duplicate {
		return hook.Decision{}, nil
	}
	effects := effectsOf(call.Call)
	targets := targetsOf(hook.Call{Writes: flight.Writes}, hook.Effects{})
	if !opened { // it was denied, or its start went unreported
		targets = targetsOf(call.Call, effects)
	}
	var files []written
	for _, t := range targets {
		if !t.tree {
			files = append(files, written{t, readFileState(t.absolute(), hashLike)})
		}
	}
	if opened {
		r.credit(ctx, run, flight.Heads)
	}
	limits := loopLimits(call.Cwd)
	return r.withHookRun(ctx, call, targets, func(run *runner, _ *hook.Decision) error {
		r.resumeTurn(run)
		edit := r.recordWrites(run, files, call.Call.Outcome)
		if call.Call.Command != "" {
			r.absorbOwnChanges(run, &edit)
			for member := range run.lineage() {
				member.activity.Checks = hook.AfterCommand(member.activity.Checks, call.Call, effects)
			}
			run.activity.Roamed = run.activity.Roamed || !workspace.Within(run.Checkout, call.Call.Dir) && flight.Heads[run.Checkout] == "" || len(flight.Heads) > 1
		}
		r.closeCall(run, call.Call.ID, opened)
		r.checkOwnFiles(run)
		for root := range flight.Heads {
			if c := r.repo(run.Repo).checkouts[root]; c != nil {
				r.settleIfCommitted(c)
			}
		}
		var note string
		if run.activity.Turn.Loop, note = limits.Observe(run.activity.Turn.Loop, call.Call, edit); note != "" {
			run.note(note)
			r.recordRun(&run.Run, "run.repeating", "", fmt.Sprintf("%.60s", call.Call.Tool))
		}
		return nil
	})
}

func loopLimits(dir string) hook.LoopLimits {
	ws, err := workspace.Find(dir)
	if err != nil {
		return workspace.DefaultLoopLimits
	}
	return ws.LastGoodConfig().ToolStream
}

func (r *Referee) closeCall(run *runner, id string, opened bool) {
	delete(run.activity.Turn.Calls, id)
	delete(run.mcpCalls, id)
	if r.mcpCalls[id] == run {
		delete(r.mcpCalls, id)
	}
	if opened {
		run.closed = id
	}
}

// recordWrites credits a run with the files that its call changed, and blames
// it for any that were another's.
func (r *Referee) recordWrites(run *runner, files []written, outcome hook.Outcome) (edit hook.Edit) {
	for _, file := range files {
		repo := r.repo(file.Repo)
		if c := repo.checkouts[file.Root]; c != nil && !c.ignored[file.Path].IsZero() {
			continue
		}
		holders := r.covering(repo, lease.OneFile(file.Path), func(l *lease.Lease) bool { return !l.Automatic() || l.Checkout == file.Root })
		changed := outcome != hook.Failed
		for _, g := range holders {
			if g.Automatic() && g.seen.known {
				changed = g.seen.differsFrom(file.fileState)
			}
		}
		for _, g := range holders {
			foreign := g.RunID == "" || !r.related(g.RunID, run.ID)
			if g.Automatic() && (changed || !foreign) {
				g.seen = file.fileState
			}
			if foreign && changed {
				r.reportBreach(g, run, file.Path)
			}
		}
		if changed {
			r.recordWrite(run, file.absolute(), file.blob, &edit)
		}
	}
	return edit
}

func (r *Referee) reportBreach(g *grant, culprit *runner, path string) {
	r.record(client.Event{
		Repo: g.Repo, Kind: "lease.breached", RunID: g.RunID, Owner: g.Owner, LeaseID: g.Token.ID(),
		Detail: fmt.Sprintf("%s was written by %s", path, culprit.ID),
	})
	if g.run != nil {
		g.run.note(hook.BreachNote(path, new(r.describe(culprit))))
	}
}

// recordWrite notes one file's new content for a run and those it works for.
func (r *Referee) recordWrite(run *runner, path, blob string, edit *hook.Edit) {
	versions := run.activity.Wrote[path]
	if len(versions) > 0 && versions[len(versions)-1] == blob {
		return
	}
	shown := path
	if workspace.Within(run.Checkout, path) {
		shown = workspace.Relative(run.Checkout, path)
	}
	if slices.Contains(versions, blob) {
		edit.Returned = shown
	} else {
		edit.Advanced = true
		r.progress(run)
	}
	for member := range run.lineage() {
		member.remember(path, blob)
		member.activity.Checks, member.activity.Turn.Edited = hook.AfterEdit(member.activity.Checks, shown), true
		r.saveLater(member)
	}
}

// maxWrote bounds the files remembered of one run.
const maxWrote = 10_000

func (run *runner) remember(path, blob string) {
	if run.activity.Wrote == nil {
		run.activity.Wrote = map[string]ledger.Versions{}
	}
	if versions, known := run.activity.Wrote[path]; known || len(run.activity.Wrote) < maxWrote {
		run.activity.Wrote[path] = versions.With(blob)
		run.revision++
	}
}
