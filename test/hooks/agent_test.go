package hooks_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"dosd/test/world"
)

// agent is a conversation, or a subagent in one, that obeys its hooks.
type agent struct {
	*host
	dialect           *dialect
	session, subagent string
	dir               string
	calls             int
	// notes holds the context that it was given since the last look.
	notes string
}

// start opens a conversation in a new host process, and gives it a prompt.
func (s *scene) start(d *dialect) *agent { return s.newHost().open(d, s.Repo.Dir).begin("startup") }

// open makes a conversation that has sent nothing yet.
func (h *host) open(d *dialect, dir string) *agent {
	h.sessions++
	return &agent{host: h, dialect: d, session: fmt.Sprint("session-", h.sessions), dir: dir}
}

func (a *agent) begin(source string) *agent {
	a.T.Helper()
	a.hook("event", object{"hook_event_name": "SessionStart", "source": source})
	return a.prompt("Go on.")
}

func (a *agent) prompt(text string) *agent {
	a.T.Helper()
	a.hook("event", object{"hook_event_name": a.dialect.prompt, "prompt": text})
	return a
}

func (a *agent) end(reason string) {
	a.T.Helper()
	a.hook("event", object{"hook_event_name": "SessionEnd", "reason": reason})
}

// reopen continues the conversation in a new host process.
func (a *agent) reopen() *agent {
	again := *a
	again.host, again.notes = a.newHost(), ""
	return again.begin("resume")
}

func (a *agent) spawn(id string) *agent {
	child := &agent{host: a.host, dialect: a.dialect, session: a.session, subagent: id, dir: a.dir}
	child.hook("event", object{"hook_event_name": "SubagentStart"})
	return child
}

// reply is what a host reads in a hook's output.
type reply struct {
	Decision, Reason, SystemMessage string
	HookSpecificOutput              struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
	}
	text string
}

func (r reply) refusal() string {
	return cmp.Or(r.Reason, r.HookSpecificOutput.PermissionDecisionReason)
}

func encode(value any) string {
	text, _ := json.Marshal(value) // plain data always encodes
	return string(text)
}

func (a *agent) hookJob(verb string, fields object, flags ...string) job {
	event := object{"session_id": a.session, "cwd": a.dir}
	if a.subagent != "" {
		event["agent_id"], event["agent_type"] = a.subagent, "worker"
	}
	maps.Copy(event, fields)
	return job{Argv: append([]string{"dos-hook", verb, "--dialect", a.dialect.name}, flags...), Dir: a.dir, Stdin: encode(event)}
}

func (a *agent) hook(verb string, fields object, flags ...string) reply {
	a.T.Helper()
	return a.runHook(a.hookJob(verb, fields, flags...))
}

func (a *agent) runHook(j job) (r reply) {
	a.T.Helper()
	result := a.run(j)
	if r.text = result.Stdout; result.Exit != 0 || r.text != "" && json.Unmarshal([]byte(r.text), &r) != nil {
		a.T.Fatalf("the hook must exit 0 with one JSON object or nothing: %+v", result)
	}
	a.notes += r.HookSpecificOutput.AdditionalContext
	return r
}

// toolCall is a call whose start has been reported.
type toolCall struct {
	*agent
	reply
	fields object
}

func (a *agent) callFields(tool string, input object) object {
	fields := object{"hook_event_name": a.dialect.pre, "tool_name": tool, "tool_input": input}
	if a.calls++; a.dialect != gemini {
		fields["tool_use_id"] = fmt.Sprint(a.session, a.subagent, "-call-", a.calls)
	}
	return fields
}

func (a *agent) ask(tool string, input object) toolCall {
	a.T.Helper()
	fields := a.callFields(tool, input)
	return toolCall{a, a.hook("pretool", fields), fields}
}

func (a *agent) askWrite(name string) toolCall {
	a.T.Helper()
	return a.ask(a.dialect.write(a.absolute(name), ""))
}

func (a *agent) askShell(command string) toolCall {
	a.T.Helper()
	return a.ask(a.dialect.shellTool, object{"command": command})
}

func (c toolCall) finish(output string, exit int) {
	c.T.Helper()
	c.fields["hook_event_name"] = c.dialect.post
	maps.Copy(c.fields, c.dialect.ended(output, exit))
	c.hook("posttool", c.fields)
}

func (c toolCall) allowed() toolCall {
	c.T.Helper()
	if refusal := c.refusal(); refusal != "" {
		c.T.Fatalf("%v was refused: %s", c.fields["tool_input"], refusal)
	}
	return c
}

// denied wants a denial in the one form that the host obeys.
func (c toolCall) denied(parts ...string) {
	c.T.Helper()
	verdict := c.HookSpecificOutput.PermissionDecision
	if c.dialect == gemini {
		verdict = c.Decision
	}
	if verdict != "deny" {
		c.T.Fatalf("%v was not denied: %q", c.fields["tool_input"], c.text)
	}
	c.wantText(c.refusal(), parts...)
}

func (a *agent) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return a.dir + "/" + name
}

// write makes an edit, which must be allowed.
func (a *agent) write(name, content string) {
	a.T.Helper()
	path := a.absolute(name)
	c := a.ask(a.dialect.write(path, content)).allowed()
	a.must(os.MkdirAll(filepath.Dir(path), 0o755))
	a.must(os.WriteFile(path, []byte(content), 0o644))
	c.finish("written", 0)
}

func (a *agent) exec(command string) world.Result {
	a.T.Helper()
	id := a.session
	if a.dialect == codex {
		id = cmp.Or(a.subagent, id)
	}
	return a.run(job{Argv: []string{"sh", "-c", command}, Dir: a.dir, Env: []string{a.dialect.sessionVariable + "=" + id}})
}

// try runs a command, which must be allowed but may fail.
func (a *agent) try(command string) world.Result {
	a.T.Helper()
	c := a.askShell(command).allowed()
	result := a.exec(command)
	c.finish(result.Stdout+result.Stderr, result.Exit)
	return result
}

// shell runs a command, which must succeed.
func (a *agent) shell(command string) {
	a.T.Helper()
	if result := a.try(command); result.Exit != 0 {
		a.T.Fatalf("%s: %+v", command, result)
	}
}

func (a *agent) commit(name, content string) {
	a.T.Helper()
	a.write(name, content)
	a.shell("git add " + name + " && git commit -qm Change -- " + name)
}

// mcp calls a tool of the real MCP server, linked to the hooks as the host would link it.
func (a *agent) mcp(tool string, arguments object) string {
	a.T.Helper()
	c := a.ask(a.dialect.mcpPrefix+tool, arguments).allowed()
	meta := object{}
	switch a.dialect {
	case claude:
		meta["claudecode/toolUseId"] = c.fields["tool_use_id"]
	case codex:
		meta["threadId"], meta["callId"] = cmp.Or(a.subagent, a.session), c.fields["tool_use_id"]
	}
	request := func(id int, method string, params object) string {
		return encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"
	}
	answer := a.run(job{Argv: []string{"dos-mcp"}, Dir: a.dir, Until: `"id":2`, Stdin: request(1, "initialize", object{"protocolVersion": "2025-06-18"}) +
		request(2, "tools/call", object{"name": tool, "arguments": arguments, "_meta": meta})}).Stdout
	_, answer, _ = strings.Cut(answer, `"id":2`)
	c.finish(answer, 0)
	return answer
}

func (a *agent) stopFields(message string) object {
	name := a.dialect.stop
	if a.subagent != "" {
		name = "SubagentStop"
	}
	return object{"hook_event_name": name, a.dialect.messageKey: message}
}

// stops ends the turn with a message, which must pass.
func (a *agent) stops(message string, flags ...string) {
	a.T.Helper()
	if refusal := a.hook("stop", a.stopFields(message), flags...).refusal(); refusal != "" {
		a.T.Errorf("%q was blocked: %s", message, refusal)
	}
}

func (a *agent) isBlocked(message, evidence string, flags ...string) {
	a.T.Helper()
	r := a.hook("stop", a.stopFields(message), flags...)
	if r.Decision == "" || !strings.Contains(r.Reason, evidence) {
		a.T.Errorf("%q got %q, want a block with %q", message, r.text, evidence)
	}
	if a.dialect == gemini { // it submits the reason as a prompt
		a.prompt(r.Reason)
	}
}

// wasTold wants each part exactly once in the notes since the last look; with no parts, it wants no notes.
func (a *agent) wasTold(parts ...string) {
	a.T.Helper()
	if len(parts) == 0 && a.notes != "" {
		a.T.Errorf("it was told %q", a.notes)
	}
	for _, part := range parts {
		if strings.Count(a.notes, part) != 1 {
			a.T.Errorf("want %q once in the notes %q", part, a.notes)
		}
	}
	a.notes = ""
}

func (a *agent) read() {
	a.T.Helper()
	a.ask("Read", object{"file_path": a.absolute("README.md"), "offset": a.calls}).allowed().finish("shop", 0)
}
