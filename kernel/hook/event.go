// Package hook holds the one event and the one decision that every agent host
// is translated to and from, and the rules that lead from one to the other.
package hook

// Kind is what happened in the host.
type Kind string

// The kinds of event. Anything else that a host sends is a Heartbeat.
const (
	SessionStart  Kind = "session-start"
	Prompt        Kind = "prompt"
	PreTool       Kind = "pre-tool"
	PostTool      Kind = "post-tool"
	Stop          Kind = "stop"
	SubagentStart Kind = "subagent-start"
	SubagentStop  Kind = "subagent-stop"
	SessionEnd    Kind = "session-end"
	// Said carries the agent's latest message, on hosts whose Stop lacks it.
	Said      Kind = "said"
	Heartbeat Kind = "heartbeat"
)

// Source is why a session starts or ends.
type Source string

// The sources that change what a run does. Others are empty.
const (
	Resumed   Source = "resume"
	Cleared   Source = "clear"
	Compacted Source = "compact"
)

// Event is one hook call.
type Event struct {
	Kind Kind
	// Session identifies the conversation, and Agent a subagent within it.
	// Agent is empty for the main agent, and where the host does not tell.
	Session, Agent string
	Source         Source
	// Cwd is absolute.
	Cwd string
	// Call is set for PreTool and PostTool.
	Call Call
	// Message is the agent's final message, for Stop, SubagentStop and Said.
	Message string
	// Transcript is the path of the conversation's log, if the host names one.
	Transcript string
	// Background is true at a Stop while tasks that the agent started still run.
	Background bool
	// TakesContext is true if the host passes this event's Decision.Context to the model.
	TakesContext bool
}

// Outcome is how a tool call ended.
type Outcome string

// A host that reports no exit code leaves the outcome Unknown.
const (
	Unknown   Outcome = ""
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
)

// Call is one tool call.
type Call struct {
	Tool string
	// ID pairs a PreTool with its PostTool. Where the host has none, it is derived from the input.
	ID string
	// Replaces is the id of a call that the host turned into this one, and whose end it will not report.
	Replaces string
	// Writes are the absolute paths that an edit tool or a patch would write.
	Writes []string
	// Command is a shell tool's command line, and Dir the absolute directory it starts in.
	Command, Dir string
	// Detached is true when the host runs the command in the background.
	Detached bool
	// Interrupted is true if the person stopped the call, and with it the turn.
	Interrupted bool
	// DosTool is the bare name, such as dos_acquire, when the call is to our own MCP server.
	DosTool string
	// InputDigest and ResultDigest are equal for equal calls and equal results,
	// leaving out what varies by itself, such as timings. ResultDigest is zero without a result.
	InputDigest, ResultDigest uint64
	Outcome                   Outcome
}

// Decision is the answer to an event. The zero value is no opinion.
type Decision struct {
	// Refusal denies a PreTool or blocks a stop, and is shown to the model.
	Refusal string
	// Context is a note for the model.
	Context string
	// Warning is a note for the person.
	Warning string
	// Caller is the run behind a call to our MCP server. A host that links hooks
	// to MCP calls in no other way passes it on as the argument "caller_run".
	Caller string
}
