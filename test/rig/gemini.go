//go:build hosts && linux

package rig

import "net/http"

// Gemini is Gemini CLI, one process per turn. It may use its own tools unasked,
// and MCP tools only as the project's settings allow. It does not start in an untrusted folder.
var Gemini = &Host{Name: "gemini", Dialect: "gemini", protocol: google{}, trust: trustGemini, open: openGemini}

func (m *Machine) logInToGemini() {
	m.Env = append(m.Env, "GOOGLE_GEMINI_BASE_URL="+m.model.url, "GEMINI_API_KEY=dummy")
	m.writeHome(".gemini/settings.json", `{
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`)
	m.writeHome(".gemini/policies/own-tools.toml", `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "invoke_agent"]
decision = "allow"
priority = 100
allowRedirection = true
`)
}

func trustGemini(m *Machine, dir string) {
	m.changeHome(".gemini/trustedFolders.json", func(folders object) { folders[dir] = "TRUST_FOLDER" })
}

func openGemini(c *Conversation) session {
	return headless{c, func(prompt string) []string {
		argv := []string{c.machine.installed(".bin/gemini"), "-m", "gemini-2.5-pro", "-o", "stream-json", "-p", prompt}
		if c.ID != "" {
			argv = append(argv, "--resume", c.ID)
		}
		return argv
	}}
}

// google is the Gemini API.
type google struct{}

func (google) respond(w http.ResponseWriter, r *request, _ int, m move) {
	part := object{"text": m.text}
	if m.tool != "" {
		part = object{"functionCall": object{"name": m.tool, "args": m.arguments}}
	}
	reply := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11},
	}
	if r.Stream {
		sendEvents(w, reply)
	} else {
		sendJSON(w, reply)
	}
}

func (google) write(path, content string) []move {
	return []move{{tool: "write_file", arguments: object{"file_path": path, "content": content}}}
}

func (google) edit(path, old, replacement string) []move {
	return []move{{tool: "replace", arguments: object{
		"file_path": path, "old_string": old, "new_string": replacement, "instruction": "Change the line.",
	}}}
}

func (google) shell(command string) move {
	return move{tool: "run_shell_command", arguments: object{"command": command}}
}

func (google) mcp(tool string, arguments object) move {
	return move{tool: "mcp_dos_" + tool, arguments: arguments}
}

func (google) delegate(prompt string) []move {
	return []move{{tool: "invoke_agent", arguments: object{"agent_name": "generalist", "prompt": prompt}}}
}

func (google) report(text string) move {
	return move{tool: "complete_task", arguments: object{"result": text}}
}
