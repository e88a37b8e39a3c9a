//go:build hosts && linux

package rig

import "path/filepath"

// Step is one thing that the scripted model does, in whichever form its host wants.
type Step struct {
	// moves is called when the step's time has come.
	moves    func(tools protocol, dir string) []move
	callback func()
	subagent []Step
}

// move is one reply of the model: a tool call, or text if it names no tool.
type move struct {
	text      string
	tool      string
	namespace string
	arguments object
}

// Write creates or replaces a file. Paths are absolute or relative to the conversation's directory.
func Write(path, content string) Step {
	return Step{moves: func(tools protocol, dir string) []move { return tools.write(within(dir, path), content) }}
}

// Edit replaces whole lines of a file, given without their last newline.
func Edit(path, old, replacement string) Step {
	return Step{moves: func(tools protocol, dir string) []move { return tools.edit(within(dir, path), old, replacement) }}
}

// Shell runs a command line.
func Shell(command string) Step {
	return Step{moves: func(tools protocol, _ string) []move { return []move{tools.shell(command)} }}
}

// MCP calls a tool of the MCP server dos.
func MCP(tool string, arguments map[string]any) Step {
	if arguments == nil {
		arguments = object{}
	}
	return Step{moves: func(tools protocol, _ string) []move { return []move{tools.mcp(tool, arguments)} }}
}

// Tool calls a tool by the host's own name. For Codex, an "input" argument alone makes a free-form call, such as a patch.
func Tool(name string, arguments map[string]any) Step {
	return Step{moves: func(protocol, string) []move { return []move{{tool: name, arguments: arguments}} }}
}

// Say gives a final message. The steps after it are played only if the stop is
// blocked. A script that runs out ends with a message that claims nothing.
func Say(text string) Step {
	return Step{moves: func(protocol, string) []move { return []move{{text: text}} }}
}

// Subagent starts a subagent that plays steps, and waits for it.
func Subagent(steps ...Step) Step { return Step{subagent: append([]Step{}, steps...)} }

// Do runs callback while the host waits for the model: after the earlier steps
// and their hooks, and before the later ones. It may play turns of other conversations.
func Do(callback func()) Step { return Step{callback: callback} }

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
