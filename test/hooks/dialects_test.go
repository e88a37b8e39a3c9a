package hooks_test

import (
	"fmt"
	"strings"
)

// object is JSON in a host's format.
type object = map[string]any

// dialect is how one host words its events, after the captures in internal/hosts/testdata.
type dialect struct {
	name                    string
	prompt, pre, post, stop string
	messageKey              string
	shellTool, mcpPrefix    string
	// sessionVariable names the conversation in the agent's shell.
	sessionVariable string
	write           func(path, content string) (tool string, input object)
	// ended returns the fields of the event that ends a call.
	ended func(output string, exit int) object
}

var claude = &dialect{
	name: "claude-code", prompt: "UserPromptSubmit", pre: "PreToolUse", post: "PostToolUse", stop: "Stop", messageKey: "last_assistant_message",
	shellTool: "Bash", mcpPrefix: "mcp__dos__", sessionVariable: "CLAUDE_CODE_SESSION_ID",
	write: func(path, content string) (string, object) {
		return "Write", object{"file_path": path, "content": content}
	},
	ended: func(output string, exit int) object {
		if exit != 0 {
			return object{"hook_event_name": "PostToolUseFailure", "error": fmt.Sprintf("Exit code %d\n%s", exit, output)}
		}
		return object{"tool_response": object{"stdout": output}}
	},
}

var codex = &dialect{
	name: "codex", prompt: "UserPromptSubmit", pre: "PreToolUse", post: "PostToolUse", stop: "Stop", messageKey: "last_assistant_message",
	shellTool: "Bash", mcpPrefix: "mcp__dos__", sessionVariable: "CODEX_THREAD_ID",
	write: func(path, content string) (string, object) {
		return "apply_patch", patch("*** Add File: "+path, "+"+strings.ReplaceAll(content, "\n", "\n+"))
	},
	ended: func(output string, _ int) object { return object{"tool_response": output + "\n"} },
}

func patch(lines ...string) object {
	return object{"command": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"}
}

var gemini = &dialect{
	name: "gemini", prompt: "BeforeAgent", pre: "BeforeTool", post: "AfterTool", stop: "AfterAgent", messageKey: "prompt_response",
	shellTool: "run_shell_command", mcpPrefix: "mcp_dos_", sessionVariable: "GEMINI_CLI",
	write: func(path, content string) (string, object) {
		return "write_file", object{"file_path": path, "content": content}
	},
	ended: func(output string, exit int) object {
		if exit != 0 {
			output += fmt.Sprint("\nExit Code: ", exit)
		}
		return object{"tool_response": object{"llmContent": "Output: " + output + "\nProcess Group PGID: 45"}}
	},
}
