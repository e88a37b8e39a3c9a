package ledger

import "time"

// Turn is what hooks have seen of a run's current turn.
type Turn struct {
	// Over is true from a stop until the next prompt or call.
	Over bool `json:"over,omitempty"`
	// Prompted is true if the host reported the turn's start, and so will report the next one's.
	Prompted bool `json:"prompted,omitempty"`
	// Background is true if tasks that the agent started outlive the turn.
	Background bool `json:"background,omitempty"`
	// Calls holds the tool calls in flight, by id.
	Calls   map[string]Call `json:"calls,omitempty"`
	Commits int             `json:"commits,omitempty"`
	// Edited is true once the run has written a file in this turn.
	Edited bool `json:"edited,omitempty"`
	// Refuted holds digests of the claims that were blocked, and Blocks counts the blocked stops.
	Refuted []uint64 `json:"refuted,omitempty"`
	Blocks  int      `json:"blocks,omitempty"`
	Loop    Loop     `json:"loop,omitzero"`
}

// Call is a tool call in flight. It holds no command line.
type Call struct {
	// Begun is read on the referee's clock.
	Begun time.Duration `json:"begun,omitempty"`
	// Writes holds the absolute paths that it names as targets.
	Writes []string `json:"writes,omitempty"`
	// Shell is true for a command, which may also write what it does not name.
	Shell bool `json:"shell,omitempty"`
	// Overtaken is true once a later call has ended, so that this one may never have run.
	Overtaken bool `json:"overtaken,omitempty"`
	// RunsDos is true if the command runs dos itself.
	RunsDos bool `json:"runs_dos,omitempty"`
	// Commits is true if the command plainly makes commits.
	Commits bool `json:"commits,omitempty"`
	// Heads holds HEAD before the call for each checkout in which it may commit.
	Heads map[string]string `json:"heads,omitempty"`
}

// Loop counts how a run is repeating itself.
type Loop struct {
	// Repeats calls in a row had this input and this result.
	Input   uint64 `json:"input,omitempty"`
	Result  uint64 `json:"result,omitempty"`
	Repeats int    `json:"repeats,omitempty"`
	// Returns edits in a row only took a file back to content that it had before.
	Returns int `json:"returns,omitempty"`
	// Spinning describes the loop once it has gone on long enough to count.
	Spinning string `json:"spinning,omitempty"`
}

// Checks is what hooks saw of a run's tests and pushes, and what they could not see. The outcomes are those of package claim.
type Checks struct {
	LastTest    string `json:"last_test,omitempty"`
	TestProgram string `json:"test_program,omitempty"`
	// EditedAfter is a code file that was edited after the last test command.
	EditedAfter string `json:"edited_after,omitempty"`
	// Obscured is true if a command of unknown purpose ran after the last edit or test.
	Obscured bool `json:"obscured,omitempty"`
	// LastPush is the outcome of the last push, unless a commit followed it.
	LastPush string `json:"last_push,omitempty"`
	// Late is true if the conversation was at work before hooks first reported it.
	Late bool `json:"late,omitempty"`
	// Abroad is true once the run has worked in a second repository.
	Abroad bool `json:"abroad,omitempty"`
}
