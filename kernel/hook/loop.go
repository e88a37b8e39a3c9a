package hook

import (
	"fmt"
	"slices"

	"dosd/internal/phrase"
	"dosd/ledger"
)

// LoopLimits is the [tool_stream] table of dos.toml: how many repetitions earn
// the agent a note, and how many make its run SPINNING.
type LoopLimits struct {
	RepeatN     int      `toml:"repeat_n"`
	StallN      int      `toml:"stall_n"`
	IgnoreTools []string `toml:"ignore_tools"`
}

// Edit is what a call did to the files that it wrote.
type Edit struct {
	// Advanced is true if one reached new content. Otherwise Returned, if set,
	// is one that went back to content that it had before.
	Advanced bool
	Returned string
}

// Observe counts a finished call, and returns the one note that a loop earns.
func (limits LoopLimits) Observe(loop ledger.Loop, call Call, edit Edit) (next ledger.Loop, note string) {
	switch {
	case call.ResultDigest == 0 || edit.Advanced || slices.Contains(limits.IgnoreTools, call.Tool):
		loop.Input, loop.Result, loop.Repeats = 0, 0, 0
	case loop.Input == call.InputDigest && loop.Result == call.ResultDigest:
		loop.Repeats++
	default:
		loop.Input, loop.Result, loop.Repeats = call.InputDigest, call.ResultDigest, 1
	}
	if edit.Advanced {
		loop.Returns = 0
	} else if edit.Returned != "" {
		if loop.Returns++; loop.Returns == limits.RepeatN {
			note = fmt.Sprintf("REPEATING: your last %d edits only took files such as %s back to earlier contents. Try another approach.",
				loop.Returns, phrase.Inert(edit.Returned))
		}
	}
	if loop.Repeats == limits.RepeatN {
		note = fmt.Sprintf("REPEATING: this %s call has given the same result %d times in a row. Try something else, or ask the user.",
			phrase.Inert(call.Tool), loop.Repeats)
	}
	switch loop.Spinning = ""; {
	case loop.Repeats >= limits.StallN:
		loop.Spinning = fmt.Sprintf("it has made one %.60s call with one result %d times in a row", call.Tool, loop.Repeats)
	case loop.Returns >= limits.StallN:
		loop.Spinning = fmt.Sprintf("its last %d edits went back and forth", loop.Returns)
	}
	return loop, note
}
