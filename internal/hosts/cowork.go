package hosts

var cowork = Host{
	Name:          "claude-cowork",
	Title:         "Claude Cowork",
	SharedProcess: true,
	Note:          "MCP only: Cowork loads no project hooks, so nothing stops its writes.",
	Events:        claudeEvents,
	Setup:         &Setup{},

	refine:    refineClaude,
	reply:     replyClaude,
	edits:     claudeEdits,
	shells:    []string{"Bash"},
	mcpPrefix: claudeMCPPrefix,
}
