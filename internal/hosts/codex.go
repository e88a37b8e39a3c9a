package hosts

import (
	"path/filepath"
	"strings"

	"dosd/kernel/hook"
)

var codex = Host{
	Name:          "codex",
	Title:         "Codex",
	SharedProcess: true,
	Tested:        true,
	Note:          "Hooks run only once you have trusted them. Shell commands report no exit code.",
	Events: []Event{
		{"SessionStart", hook.SessionStart, true},
		{"UserPromptSubmit", hook.Prompt, true},
		{"PreToolUse", hook.PreTool, true},
		{"PostToolUse", hook.PostTool, true},
		{"Stop", hook.Stop, false},
		{"SubagentStart", hook.SubagentStart, true},
		{"SubagentStop", hook.SubagentStop, false},
		{"SessionEnd", hook.SessionEnd, false},
	},
	Setup: &Setup{HooksFile: ".codex/hooks.json"},

	reopen:    "codex resume",
	sent:      sentByCodex,
	refine:    refineCodex,
	reply:     replyClaude,
	shells:    []string{"Bash"},
	mcpPrefix: claudeMCPPrefix,
}

type codexFields struct {
	TurnID string `json:"turn_id"`
	Remote bool   `json:"tool_target_is_remote"`
}

func sentByCodex(p *payload) bool {
	return p.TurnID != "" && p.PromptID == "" || strings.HasPrefix(filepath.Base(p.Transcript), "rollout-")
}

func refineCodex(p *payload, e *hook.Event) {
	isPatch := e.Call.Tool == "apply_patch"
	if isPatch && !p.Remote {
		e.Call.Writes = patchPaths(as[toolInput](p.Input).Command, e.Cwd)
	}
	if e.Kind != hook.PostTool {
		return
	}
	e.Call.ResultDigest = resultDigest(aroundLine(p.Response, "Wall time: "))
	// A failed patch has no PostToolUse, and a shell's result has no exit code.
	if isPatch {
		e.Call.Outcome = hook.Succeeded
	}
}

// patchPaths returns each path that a patch adds, updates, deletes or moves to, once.
func patchPaths(patch, cwd string) []string {
	var paths []string
	seen := map[string]bool{}
	updating := false
	for line := range strings.Lines(patch) {
		// Codex accepts an indented header, except in an update, where it is a line of context.
		if !updating {
			line = strings.TrimSpace(line)
		}
		header, isHeader := strings.CutPrefix(line, "*** ")
		if !isHeader {
			continue
		}
		action, path, _ := strings.Cut(header, ": ")
		switch action {
		case "Add File", "Delete File":
			updating = false
		case "Update File", "Move to":
			updating = true
		default:
			continue
		}
		if path = strings.TrimSpace(path); path == "" {
			continue
		}
		if path = resolve(cwd, path); !seen[path] {
			seen[path] = true
			paths = append(paths, path)
		}
	}
	return paths
}
