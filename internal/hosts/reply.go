package hosts

import (
	"encoding/json"
	"strings"

	"dosd/kernel/hook"
)

// stopNotice ends a reason that the host submits as a prompt, which must not
// pass for the person starting a new turn.
const stopNotice = "(From the dosd stop hook.)"

// Reply returns what the hook prints to give the host this decision: one JSON
// object, or nothing. Parts that the host would not take at this event are left out.
func (x Exchange) Reply(d hook.Decision) []byte {
	if kind := x.Event.Kind; kind != hook.PreTool && kind != hook.Stop && kind != hook.SubagentStop {
		d.Refusal = ""
	}
	if !x.Event.TakesContext {
		if d.Refusal != "" {
			d.Refusal = strings.TrimSpace(d.Refusal + "\n\n" + d.Context)
		}
		d.Context = ""
	}
	if x.Host.resubmits && x.Event.Kind == hook.Stop && d.Refusal != "" {
		d.Refusal += "\n" + stopNotice
	}
	reply, err := json.Marshal(x.Host.reply(&x, d))
	if err != nil || string(reply) == "{}" {
		return nil
	}
	return reply
}

// argumentsWithCaller returns the arguments of a call to our MCP server with
// the caller set, or nil if they can stay. A caller that the model wrote never survives.
func (x *Exchange) argumentsWithCaller(d hook.Decision) map[string]view {
	if !x.Host.needsCaller || x.Event.Kind != hook.PreTool || x.Event.Call.DosTool == "" || d.Refusal != "" {
		return nil
	}
	arguments := map[string]view{}
	if len(x.arguments) > 0 && json.Unmarshal(x.arguments, &arguments) != nil {
		return nil
	}
	if _, forged := arguments[CallerArgument]; !forged && d.Caller == "" {
		return nil
	}
	arguments[CallerArgument], _ = json.Marshal(d.Caller) // A string always marshals.
	return arguments
}

// verdict is the reply that most hosts share with Claude Code.
type verdict struct {
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Warning  string   `json:"systemMessage,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	EventName    string          `json:"hookEventName"`
	Permission   string          `json:"permissionDecision,omitempty"`
	Reason       string          `json:"permissionDecisionReason,omitempty"`
	Context      string          `json:"additionalContext,omitempty"`
	UpdatedInput map[string]view `json:"updatedInput,omitempty"`
}

// about names the event in a part that says anything. Hosts ignore the part without it.
func (s specific) about(x *Exchange) specific {
	if s.Permission != "" || s.Context != "" || s.UpdatedInput != nil {
		s.EventName = x.eventName
	}
	return s
}

// when returns word if there is a refusal to go with it.
func when(refusal, word string) string {
	if refusal == "" {
		return ""
	}
	return word
}
