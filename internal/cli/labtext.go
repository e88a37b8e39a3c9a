package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"dosd/internal/lab"
	"dosd/internal/phrase"
	rules "dosd/kernel/lab"
)

// block prints someone's lines, such as a patch or a command's output. Of the control characters only tabs get through.
func (p printer) block(text string) {
	for line := range strings.Lines(text) {
		_, _ = p.WriteString(strings.Join(mapped(strings.Split(strings.TrimSuffix(line, "\n"), "\t"), phrase.Inert), "\t") + "\n") // Flush reports a failure
	}
}

func printLabRefusal(out printer, r rules.Refusal) {
	out.line("REFUSED  %s", r.Reason)
	out.line("         %s  [%s]", strings.TrimPrefix(r.Interpretation(), "STOP. "), r.ReasonClass)
}

func printForked(out printer, f lab.Forked) {
	if f.Refused() {
		printLabRefusal(out, f.Refusal)
	}
	var rows [][]string
	for _, fork := range f.Forks {
		rows = append(rows, row(fork.Name, fork.Path, fork.Hypothesis))
	}
	out.table(rows...)
}

func printExecuted(out printer, e lab.Executed) {
	if e.DryRun {
		if len(e.Setup) > 0 {
			out.line("would run `%s` first", e.Setup)
		}
		out.line("would run `%s` in %s", e.Command, cmp.Or(e.Dir, "a throwaway copy"))
		return
	}
	if e.Truncated {
		out.line("[only the end of the output is shown]")
	}
	out.block(e.Stdout)
	out.block(e.Stderr)
	summary := fmt.Sprintf("%s  `%s` %s", e.ID, e.Command, e.Verdict())
	if e.Status != "" {
		summary += "; the fork is " + string(e.Status)
	}
	if out.line("%s", summary); len(e.ProbeEdited) > 0 {
		out.line("the fork edits the probe's own %s", phrase.List(e.ProbeEdited, 5))
	}
}

func printReplayed(out printer, r lab.Replayed) {
	if printExecuted(out, r.Executed); !r.DryRun {
		out.line("%s  %s: %s", strings.ToUpper(r.Verdict), r.Replays, r.Interpretation)
	}
}

func printMerged(out printer, m lab.Merged) {
	for _, check := range m.Checks {
		printExecuted(out, check)
	}
	printRewritten(out, "MERGED", m.Rewritten)
}

func printRewritten(out printer, done string, r lab.Rewritten) {
	switch {
	case r.Refused():
		printLabRefusal(out, r.Refusal)
		return
	case r.DryRun:
		out.line("would change %s", phrase.Count(r.FileCount, "file"))
	default:
		out.line("%s  %s; undo with `dos lab restore %s`", done, phrase.Count(r.FileCount, "file"), r.Undo)
	}
	for _, path := range r.Files {
		out.line("  %s", path)
	}
	if len(r.Kept) > 0 {
		out.line("kept, being ignored now: %s", phrase.List(r.Kept, 10))
	}
}

func printDiffed(out printer, d lab.Diffed) {
	var rows [][]string
	for _, side := range []lab.Side{d.A, d.B} {
		rows = append(rows, labelled(side.Name, mapped(side.Checks, func(c rules.Check) string {
			return fmt.Sprintf("`%s` %s (%s)", c.Command, c.Verdict, c.ID)
		}))...)
	}
	for _, file := range d.Files {
		if file.Binary {
			rows = append(rows, row(file.Path, "binary"))
		} else {
			rows = append(rows, row(file.Path, fmt.Sprintf("+%d -%d", file.Added, file.Deleted)))
		}
	}
	out.table(rows...)
	out.block(d.Patch)
	out.line("%s", d.Interpretation)
}

func printTraced(out printer, t lab.Traced) {
	if t.Record != nil {
		whole, _ := json.MarshalIndent(t.Record, "", "  ") // it was just decoded
		out.block(string(whole))
	}
	if len(t.Tree) == 0 {
		out.line("nothing is recorded in this repository's lab")
	}
	for _, line := range t.Tree {
		out.line("%s", line)
	}
	for _, course := range t.Trajectories {
		if course.Stuck {
			out.line("%s: `%s` has failed three times in the same way", course.Where, course.Command)
		}
		if course.Circling {
			out.line("%s: the files are back to a state in which `%s` had failed", course.Where, course.Command)
		}
	}
}

func printFound(out printer, f lab.Found) {
	if len(f.Hits) == 0 {
		out.line("%s", f.Interpretation)
	}
	for _, hit := range f.Hits {
		out.line("%s  %s  %s", hit.ID, hit.Age, hit.Summary)
		tried := strings.TrimSpace(fmt.Sprint(hit.ForkName, " ", hit.Status))
		if hit.Hypothesis != "" {
			tried += ": " + hit.Hypothesis
		}
		out.table(row("    tried", tried), row("    for", hit.Problem), row("    output", hit.Excerpt), row("    changed since", phrase.List(hit.ChangedSince, 5)))
	}
}

func printSwept(out printer, s lab.Swept) {
	out.line("swept %s, %s and %s", phrase.Count(len(s.Expired), "expired fork"), phrase.Count(len(s.Orphans), "orphan"), phrase.Count(s.Trees, "unused tree"))
	out.notices(s.Notices.Notices)
}
