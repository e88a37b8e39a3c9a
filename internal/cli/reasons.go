package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dosd/client"
	"dosd/internal/verbs"
	"dosd/kernel"
	"dosd/lease"
)

func (a *app) reasonsCommand() *cobra.Command {
	return verb[client.Origin, verbs.Reasons]{
		name: "refuse-reasons", aliases: []string{"reasons"}, short: "List the reason tokens that a refusal may carry",
		call: verbs.RefuseReasons, text: printReasons,
	}.command(a)
}

func printReasons(out printer, r verbs.Reasons) {
	rows := make([][]string, len(r.Reasons))
	for i, reason := range r.Reasons {
		rows[i] = row(reason.Token, reason.Category, reason.Summary)
	}
	if out.table(rows...); len(rows) == 1 {
		out.table(row("  fix", r.Reasons[0].Fix), row("  see also", strings.Join(r.Reasons[0].SeeAlso, ", ")))
	}
}

func (a *app) checkReasonCommand() *cobra.Command {
	return verb[verbs.ReasonParams, kernel.ReasonCheck]{
		name: "check-reason", short: "Say whether a reason token is in the vocabulary", call: verbs.CheckReason,
		text: func(out printer, check kernel.ReasonCheck) {
			if check.Known {
				out.line("KNOWN  %s  %s  %s %s", check.ReasonClass, check.Category, *check.Summary, *check.Fix)
			} else {
				out.line("UNKNOWN  %s  %s  %s", check.ReasonClass, check.Category, check.Interpretation)
			}
		},
		exit: func(check kernel.ReasonCheck) int { return unless(check.Known) },
	}.command(a)
}

type topicParams struct {
	client.Origin
	Name string `json:"name" arg:"NAME" help:"Only this one."`
}

type laneEntry struct {
	Lane     string   `json:"lane"`
	Kind     string   `json:"kind"`
	Autopick bool     `json:"autopick"`
	Tree     []string `json:"tree"`
}

func (a *app) manCommands() *cobra.Command {
	return group("man", "Look up a lane or a reason",
		verb[topicParams, verbs.Reasons]{name: "wedge", short: "Describe the reason tokens", call: findReasons, text: printReasons}.command(a),
		verb[topicParams, []laneEntry]{
			name: "lane", short: "Describe the lanes", call: findLanes,
			text: func(out printer, lanes []laneEntry) {
				rows := [][]string{row("LANE", "KIND", "AUTOPICK", "TREE")}
				for _, lane := range lanes {
					rows = append(rows, row(lane.Lane, lane.Kind, yesOrNo(lane.Autopick), strings.Join(lane.Tree, ", ")))
				}
				out.table(rows...)
			},
		}.command(a),
	)
}

func findReasons(ctx context.Context, p topicParams) (verbs.Reasons, error) {
	all, err := verbs.RefuseReasons(ctx, p.Origin)
	if err != nil || p.Name == "" {
		return all, err
	}
	reason, known := all.Reasons.Find(p.Name)
	if all.Reasons, all.Count = (kernel.Vocabulary{reason}), 1; !known {
		return all, refusal{fmt.Errorf("no reason is called %q", p.Name)}
	}
	return all, nil
}

func findLanes(_ context.Context, p topicParams) (entries []laneEntry, err error) {
	_, config, err := verbs.Configured(p.Workspace)
	if err != nil {
		return nil, err
	}
	for _, name := range config.Lanes.Names() {
		if p.Name != "" && !strings.EqualFold(name, config.Lanes.Resolve(p.Name)) {
			continue
		}
		claim := config.Lanes.Claim(name, "", lease.Region{})
		entry := laneEntry{Lane: name, Kind: "concurrent", Autopick: slices.Contains(config.Lanes.Autopick, name), Tree: claim.Region.Tree()}
		if claim.Alone {
			entry.Kind = "exclusive"
		}
		entries = append(entries, entry)
	}
	if entries == nil {
		return nil, refusal{fmt.Errorf("no lane is called %q", p.Name)}
	}
	return entries, nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
