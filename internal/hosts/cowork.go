package hosts

import "runtime"

var cowork = Host{
	Name:          "claude-cowork",
	Title:         "Claude Cowork",
	SharedProcess: true,
	Note:          "MCP only: Cowork loads no project hooks, so nothing stops its writes.",
	Events:        claudeEvents,
	// It has no markers: its one settings file serves every project, so it is wired only by name.
	Setup: &Setup{MCPFile: coworkConfig()},

	refine:    refineClaude,
	reply:     replyClaude,
	edits:     claudeEdits,
	shells:    []string{"Bash"},
	mcpPrefix: claudeMCPPrefix,
}

func coworkConfig() string {
	if runtime.GOOS == "darwin" {
		return "~/Library/Application Support/Claude/claude_desktop_config.json"
	}
	return "~/.config/Claude/claude_desktop_config.json"
}
