// Package shell reads a shell command line, running nothing, and says what it
// would write and which of its git commands could reach uncommitted work.
// What the text does not show yields no write and no git operation.
package shell

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"dosd/kernel/hook"
)

// Limits on one Read. Whatever lies beyond them is Opaque.
const (
	maxScriptBytes = 1 << 20
	maxTextBytes   = 4 << 20 // parsed and expanded, in total
	maxValueBytes  = 4096    // one variable or path
	maxSteps       = 5000    // statements and commands
	maxFields      = 50_000  // words after expansion, and variables looked up
	maxEntries     = 20_000  // directory entries listed
	maxDepth       = 32      // wrappers, functions and scripts within each other
)

// unknown stands in a string for text that only running the command would tell.
// It is a Unicode noncharacter, so it passes through expansion and parsing as an ordinary letter.
const unknown = "\uFDD0"

func known(text string) bool { return !strings.Contains(text, unknown) }

// Read returns the effects of command when it starts in the absolute directory dir.
// It lists directories and asks for file types, and opens no file.
func Read(command, dir, home string) hook.Effects {
	r := reader{text: maxTextBytes, steps: maxSteps, fields: maxFields, entries: maxEntries}
	var s scope
	if filepath.IsAbs(dir) {
		s.dir = filepath.Clean(dir)
	}
	if home != "" {
		s.set("HOME", home)
	}
	r.script(&s, command, setting{stdin: unknown, exit: decides})
	return r.effects
}

// reader gathers the effects of one command line.
type reader struct {
	effects hook.Effects
	written map[hook.Write]bool
	// made holds the directories that the line creates, and contents the files it fills with visible text.
	made     map[string]bool
	contents map[string]string
	// What is left of each limit.
	text, steps, fields, entries int
	depth                        int
}

// spend takes n from a budget and reports whether it sufficed.
func (r *reader) spend(budget *int, n int) bool {
	*budget -= n
	if *budget < 0 {
		r.giveUp()
	}
	return *budget >= 0
}

// giveUp notes that some part cannot be read, and returns that part's output.
func (r *reader) giveUp() string {
	r.effects.Opaque = true
	return unknown
}

// script reads source text in s and returns its output.
func (r *reader) script(s *scope, source string, in setting) string {
	if len(source) > maxScriptBytes || !r.spend(&r.text, len(source)) {
		return r.giveUp()
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return r.giveUp()
	}
	return r.list(s, file.Stmts, in)
}
