package client

import "encoding/json"

// The methods behind hooks.
var (
	// Hook decides one event of an agent host. The result is the JSON to print for the host, or null.
	Hook = Method[HookParams, json.RawMessage]{Name: "hook"}
	// GuardCommit judges the files about to be committed, for git's pre-commit hook.
	GuardCommit = Method[GuardParams, GuardResult]{Name: "hook.commit", Repeatable: true}
)

// HookParams is the parameters of [Hook].
type HookParams struct {
	// Args is dos-hook's command line: the verb, then its flags.
	Args []string `json:"args"`
	// Cwd is the hook process's directory, and RunID the run that its environment names.
	Cwd   string `json:"cwd,omitempty"`
	RunID string `json:"run_id,omitempty"`
	// Event is the host's payload, unchanged.
	Event json.RawMessage `json:"event"`
}

// GuardParams is the parameters of [GuardCommit].
type GuardParams struct {
	Origin
	// Staged holds paths relative to the checkout's root.
	Staged []string `json:"staged"`
}

// GuardResult is the result of [GuardCommit]. A commit that is allowed with a
// reason would be refused, if it were known to be an agent's.
type GuardResult struct {
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason,omitempty"`
}
