package cli

import (
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"dosd/client"
	"dosd/internal/lab"
)

func (a *app) labCommands() *cobra.Command {
	commands := group("lab", "Snapshot, try fixes in forks, merge the one that passes")
	if !mentioned([]string{"lab"}) {
		return commands
	}
	l := lab.Service{Daemon: &a.session.Daemon}
	commands.AddCommand(
		labVerb(a, verb[lab.SearchParams, lab.Found]{
			name: "search", short: "Find past failures, by words in any order", call: l.Search, text: printFound,
			exit: func(f lab.Found) int { return unless(len(f.Hits) > 0) },
		}, trailing{flag: "query", usage: "WORDS...", joined: true}),
		labVerb(a, verb[lab.SnapshotParams, lab.Snapshotted]{
			name: "snapshot", short: "Save the working files, and print the snapshot's id", call: l.Snapshot,
			text: func(out printer, s lab.Snapshotted) { out.line("%s", s.ID) },
		}, trailing{}),
		labVerb(a, verb[lab.RestoreParams, lab.Restored]{
			name: "restore", short: "Put the working files back to a snapshot", call: l.Restore,
			text: func(out printer, r lab.Restored) { printRewritten(out, "RESTORED", r.Rewritten) },
			exit: func(r lab.Restored) int { return unless(!r.Refused()) },
		}, trailing{}),
		labVerb(a, verb[lab.ForkParams, lab.Forked]{
			name: "fork", short: "Make a directory to try something in, for each name", call: l.Fork, text: printForked,
		}, trailing{flag: "name", usage: "NAME..."}),
		labVerb(a, verb[lab.DiagnoseParams, lab.Forked]{
			name: "diagnose", short: "State a problem, and fork once for each hypothesis", call: l.Diagnose, text: printForked,
			exit: func(f lab.Forked) int { return unless(!f.Refused()) },
		}, trailing{flag: "probe", usage: "[-- PROBE...]", afterDash: true}),
		labVerb(a, verb[lab.ExecParams, lab.Executed]{
			name: "exec", short: "Run a command in a fork, and record how it ends", call: l.Exec, text: printExecuted,
			exit: func(e lab.Executed) int { return unless(e.Passed || e.DryRun) },
		}, trailing{flag: "command", usage: "-- CMD...", afterDash: true}),
		labVerb(a, verb[lab.ReplayParams, lab.Replayed]{
			name: "replay", short: "Run a recorded command again on the same files", call: l.Replay, text: printReplayed,
			exit: func(r lab.Replayed) int { return unless(r.Verdict != lab.Diverged) },
		}, trailing{}),
		labVerb(a, verb[lab.DiffParams, lab.Diffed]{
			name: "diff", short: "Compare forks, snapshots or the present files", call: l.Diff, text: printDiffed,
		}, trailing{}),
		labVerb(a, verb[lab.MergeParams, lab.Merged]{
			name: "merge", short: "Bring a fork into the working files, if its check passes on the result", call: l.Merge, text: printMerged,
			exit: func(m lab.Merged) int { return unless(!m.Refused()) },
		}, trailing{flag: "check", usage: "[-- CHECK...]", afterDash: true}),
		labVerb(a, verb[lab.DecideParams, lab.Decided]{
			name: "decide", short: "Record a decision and its evidence", call: l.Decide,
			text: func(out printer, d lab.Decided) { out.line("%s", d.ID) },
		}, trailing{}),
		labVerb(a, verb[lab.DiscardParams, lab.Discarded]{
			name: "discard", short: "Snapshot a fork and remove it", call: l.Discard,
			text: func(out printer, d lab.Discarded) {
				out.line("discarded %s; its files are kept as %s", d.Fork, d.Snapshot)
			},
		}, trailing{}),
		labVerb(a, verb[lab.LineageParams, lab.Traced]{
			name: "lineage", short: "Draw the tree of attempts, or show one record", call: l.Lineage, text: printTraced,
		}, trailing{}),
		labVerb(a, verb[client.Origin, lab.Swept]{
			name: "sweep", short: "Apply the retention now, and clear up after crashes", call: l.Sweep, text: printSwept,
		}, trailing{}),
	)
	return commands
}

// trailing is a parameter that the command line gives as its last words, in place of a flag.
type trailing struct {
	flag, usage string
	// afterDash takes only the words after `--`, and joined makes one value of them all.
	afterDash, joined bool
}

// labVerb makes a command that takes as long as its work does. A signal cancels
// it, so that it stops what it runs and leaves no file half written.
func labVerb[P, R any](a *app, v verb[P, R], last trailing) *cobra.Command {
	v.unbounded = func(P) bool { return true }
	cmd := v.command(a)
	run := cmd.RunE
	if run == nil {
		return cmd
	}
	if last.flag != "" {
		cmd.Use += " [flags] " + last.usage
		cmd.Flags().Lookup(last.flag).Hidden = true
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := last.take(cmd, args)
		if err != nil {
			return err
		}
		ctx, unsubscribe := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer unsubscribe()
		cmd.SetContext(ctx)
		return run(cmd, args)
	}
	return cmd
}

// take sets the parameter from its words, and returns the others.
func (t trailing) take(cmd *cobra.Command, args []string) ([]string, error) {
	from := 0
	if t.afterDash {
		from = cmd.ArgsLenAtDash()
	}
	if t.flag == "" || from < 0 || from == len(args) {
		if t.flag != "" && !strings.HasPrefix(t.usage, "[") && !cmd.Flags().Changed(t.flag) {
			return nil, fmt.Errorf("%s is missing; usage: %s", t.usage, cmd.UseLine())
		}
		return args, nil
	}
	words := args[from:]
	if t.joined {
		words = []string{strings.Join(words, " ")}
	}
	var err error
	for _, word := range words {
		err = errors.Join(err, cmd.Flags().Set(t.flag, word))
	}
	return args[:from], err
}
