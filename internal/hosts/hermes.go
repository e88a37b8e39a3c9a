package hosts

import "dosd/kernel/hook"

var hermes = Host{
	Name:  "hermes",
	Title: "Hermes",
	Note:  "Replies only: wire dos-hook yourself, with events in Claude Code's shape.",
	// The events have no names here, so the verb decides.
	Events: []Event{{Kind: hook.PreTool}, {Kind: hook.PostTool}, {Kind: hook.Stop}},

	reply:     replyHermes,
	edits:     claudeEdits,
	shells:    []string{"Bash"},
	mcpPrefix: claudeMCPPrefix,
}

func replyHermes(_ *Exchange, d hook.Decision) any {
	return verdict{Decision: when(d.Refusal, "block"), Reason: d.Refusal}
}
