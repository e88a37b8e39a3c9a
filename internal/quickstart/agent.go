package quickstart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// AgentFlag is the flag of `dos quickstart` that makes it a stand-in for an agent host.
const AgentFlag = "as-agent"

// ServeAsAgent runs each job that it is sent as its own child, as a host runs its hooks and tools.
func ServeAsAgent(input io.Reader, output io.Writer) error {
	for jobs := json.NewDecoder(input); ; {
		var next job
		if err := jobs.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := json.NewEncoder(output).Encode(next.run(context.Background(), "", nil)); err != nil {
			return err
		}
	}
}

// agent is a real process that calls the hooks as Claude Code does.
type agent struct {
	*stage
	name    string
	process *exec.Cmd
	jobs    *json.Encoder
	answers *json.Decoder
	calls   int
}

func (s *stage) newAgent(name string) *agent {
	// Under the name dos it would count as a wrapper, not as a host.
	program := filepath.Join(s.home, name)
	s.fail(os.Symlink(s.programs["dos"], program))
	a := &agent{stage: s, name: name, process: exec.Command(program, "quickstart", "--"+AgentFlag)}
	a.process.Dir, a.process.Env = s.repo, s.env
	in, inErr := a.process.StdinPipe()
	out, outErr := a.process.StdoutPipe()
	if s.fail(errors.Join(inErr, outErr)); s.err == nil {
		a.jobs, a.answers = json.NewEncoder(in), json.NewDecoder(out)
		s.fail(a.process.Start())
	}
	s.agents = append(s.agents, a)
	return a
}

func (a *agent) kill() {
	if a.process.Process != nil && a.process.Process.Kill() == nil {
		_ = a.process.Wait() // it reports the kill
	}
}

func (a *agent) do(stdin string, argv ...string) (answer string) {
	if a.err == nil {
		a.fail(a.jobs.Encode(a.job(stdin, argv...)))
		a.fail(a.answers.Decode(&answer))
	}
	return answer
}

type hookEvent struct {
	Name    string    `json:"hook_event_name"`
	Session string    `json:"session_id"`
	Cwd     string    `json:"cwd"`
	Tool    string    `json:"tool_name,omitempty"`
	CallID  string    `json:"tool_use_id,omitempty"`
	Input   toolInput `json:"tool_input,omitzero"`
	Message string    `json:"last_assistant_message,omitempty"`
}

type toolInput struct {
	Path    string `json:"file_path,omitempty"`
	Command string `json:"command,omitempty"`
}

// hook sends an event, and returns what the reply tells the model.
func (a *agent) hook(verb string, event hookEvent) (refusal, note string) {
	event.Session, event.Cwd = a.name, a.repo
	payload, _ := json.Marshal(event) // plain data always encodes
	var reply struct {
		Reason             string
		HookSpecificOutput struct{ PermissionDecisionReason, AdditionalContext string }
	}
	if answer := a.do(string(payload), "dos-hook", verb); answer != "" {
		a.fail(json.Unmarshal([]byte(answer), &reply))
	}
	return cmp.Or(reply.Reason, reply.HookSpecificOutput.PermissionDecisionReason), reply.HookSpecificOutput.AdditionalContext
}

// call wraps a tool's work in its two hooks, and does the work only if the first allows it.
func (a *agent) call(tool string, input toolInput, work func() string) string {
	a.calls++
	event := hookEvent{Name: "PreToolUse", Tool: tool, CallID: a.name + strconv.Itoa(a.calls), Input: input}
	if refusal, _ := a.hook("pretool", event); refusal != "" {
		return "DENIED  " + refusal
	}
	answer := work()
	event.Name = "PostToolUse"
	a.hook("posttool", event)
	return answer
}

func (a *agent) start(wanted ...string) {
	_, note := a.hook("event", hookEvent{Name: "SessionStart"})
	a.expect(a.name, "starts", note, wanted...)
}

func (a *agent) edit(path, content, wanted string) {
	a.expect(a.name, "edits "+path, a.call("Write", toolInput{Path: filepath.Join(a.repo, path)}, func() string {
		a.write(path, content)
		return "written"
	}), wanted)
}

func (a *agent) shell(argv []string, wanted ...string) string {
	answer := a.call("Bash", toolInput{Command: commandLine(argv)}, func() string { return a.do("", argv...) })
	a.expect(a.name, commandLine(argv), answer, wanted...)
	return answer
}

func (a *agent) finish(message string, wanted ...string) {
	refusal, _ := a.hook("stop", hookEvent{Name: "Stop", Message: message})
	if refusal != "" {
		refusal = "BLOCKED  " + refusal
	}
	a.expect(a.name, "says "+strconv.Quote(message), refusal, wanted...)
}
