package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dosd/client"
	"dosd/internal/phrase"
	"dosd/internal/verbs"
	"dosd/kernel/audit"
	"dosd/kernel/citation"
	"dosd/kernel/recall"
	"dosd/kernel/verify"
)

// exitUnsure is for a stale memory, and for a citation that could not be checked.
const exitUnsure = 3

func (a *app) verifyCommand() *cobra.Command {
	return verb[client.VerifyParams, verify.Result]{
		name: "verify", short: "Say from git whether a plan's phase shipped", terse: true, inert: []string{"no-ci"},
		call: func(ctx context.Context, p client.VerifyParams) (verify.Result, error) {
			a.warnOfIgnoredKeys(p.Workspace)
			return a.session.Verify(ctx, p)
		},
		text: printVerified, exit: func(r verify.Result) int { return unless(r.Shipped) },
	}.command(a)
}

func printVerified(out printer, r verify.Result) {
	verdict := "NOT_SHIPPED"
	if r.Shipped {
		verdict = "SHIPPED"
	}
	out.line("%s (via %s)", strings.TrimSpace(strings.Join([]string{verdict, r.Plan, r.Phase, r.SHA}, " ")), r.Source)
	for _, miss := range r.NearMisses {
		out.line("  %s", miss.Detail)
	}
	if r.Shallow && !r.Shipped {
		out.line("  this is a shallow clone, so older history was not seen")
	}
}

type auditParams struct {
	client.AuditParams
	Sweep    bool `json:"sweep" help:"Print totals in place of each commit."`
	WarnOnly bool `json:"warn_only" help:"Exit 0 even if a claim is unwitnessed."`
}

// audited is an audit's verdicts, and how they are to be shown.
type audited struct {
	auditParams
	results []audit.Result
}

func (r audited) MarshalJSON() ([]byte, error) {
	if r.Sweep {
		return json.Marshal(audit.Summarize(r.results))
	}
	return json.Marshal(append([]audit.Result{}, r.results...))
}

func (a *app) auditCommand() *cobra.Command {
	return verb[auditParams, audited]{
		name: "commit-audit", short: "Check that a commit's diff, or each in a range, backs its subject",
		unbounded: func(p auditParams) bool { return strings.Contains(p.Ref, "..") },
		call: func(ctx context.Context, p auditParams) (audited, error) {
			results, err := a.session.Audit(verbs.WithProgress(ctx, slowProgress()), p.AuditParams)
			for i := range results {
				if !a.explain && a.output != "plain" {
					results[i].Interpretation = ""
				}
			}
			return audited{p, results}, err
		},
		text: printAudited,
		exit: func(r audited) int {
			return unless(r.WarnOnly || !slices.ContainsFunc(r.results, func(r audit.Result) bool { return r.Verdict == audit.Unwitnessed }))
		},
	}.command(a)
}

// slowProgress reports on standard error, once a second, work that takes longer than that.
func slowProgress() func(done, total int) {
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) > time.Second {
			last = time.Now()
			fmt.Fprintf(os.Stderr, "dos: audited %d of %d commits\n", done, total)
		}
	}
}

func printAudited(out printer, r audited) {
	for _, result := range r.results {
		mark := "⚑ UNWITNESSED"
		switch {
		case result.Verdict == audit.Unwitnessed:
		case r.Sweep:
			continue
		case result.Verdict == audit.OK:
			mark = "✓ witnessed"
		default:
			mark = "· abstain"
		}
		if out.line("%-13s %s [%s] %s: %.72q", mark, result.SHA, result.Witness, result.Reason, result.Subject); result.Interpretation != "" {
			out.line("  %s", result.Interpretation)
		}
	}
	if total := audit.Summarize(r.results); r.Sweep || len(r.results) != 1 {
		out.line("%s: %d witnessed, %d unwitnessed, %d abstained; drift %.1f%%",
			phrase.Count(total.Commits, "commit"), total.Witnessed, total.Unwitnessed, total.Abstained, 100*total.DriftRate)
	}
}

func (a *app) memoryCommands() *cobra.Command {
	return group("memory", "Recheck saved memories against the repository",
		verb[verbs.RecallParams, recall.Result]{
			name: "recall", short: "Recheck one memory", terse: true, call: a.session.Recall, text: printRecalled,
			exit: func(r recall.Result) int {
				if r.Verdict == recall.Stale {
					return exitUnsure
				}
				return 0
			},
		}.command(a),
		verb[verbs.MemoriesParams, []recall.Result]{
			name: "verify", short: "Recheck every memory, the stale ones first", terse: true, inert: []string{"reprobe"}, call: a.session.RecallAll,
			text: func(out printer, results []recall.Result) {
				rows := make([][]string, len(results))
				for i, r := range results {
					rows[i] = row(string(r.Verdict), r.Memory, r.Reason)
				}
				if out.table(rows...); len(rows) == 0 {
					out.line("no memories")
				}
			},
		}.command(a),
	)
}

func printRecalled(out printer, r recall.Result) {
	out.line("%s  %s: %s", r.Verdict, r.Memory, r.Reason)
	rows := make([][]string, len(r.Claims))
	for i, finding := range r.Claims {
		rows[i] = row("  "+string(finding.Status), finding.Claim.Raw, finding.GroundTruth)
	}
	out.table(rows...)
}

func (a *app) citeCommand() *cobra.Command {
	return verb[verbs.CitationParams, citation.Result]{
		name: "cite", short: "Check a US case citation against CourtListener", terse: true, call: verbs.Cite,
		text: func(out printer, r citation.Result) { out.line("%s  %s", r.Verdict, cmp.Or(r.Reason, r.MatchedName)) },
		exit: func(r citation.Result) int {
			if r.Verdict == citation.Abstain {
				return exitUnsure
			}
			return unless(r.Verdict == citation.Match)
		},
	}.command(a)
}
