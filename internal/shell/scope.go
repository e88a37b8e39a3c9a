package shell

import (
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// scope is the state of one shell. Copying it starts a subshell: nothing it points to is ever changed.
type scope struct {
	// dir and previous are empty when unknown.
	dir, previous string
	pushed        []string
	bindings      *binding
	// params is $1 onwards, and nil when unknown.
	params            []string
	errexit, pipefail bool
}

// binding is a variable or function, ahead of the older ones that it may shadow.
type binding struct {
	name   string
	values []string
	array  bool
	body   *syntax.Stmt
	older  *binding
}

func (s *scope) bind(b binding) {
	b.older = s.bindings
	s.bindings = &b
}

func (s *scope) set(name, value string) {
	if len(value) > maxValueBytes {
		value = unknown
	}
	s.bind(binding{name: name, values: []string{value}})
}

func (s *scope) lookup(name string, function bool) *binding {
	for b := s.bindings; b != nil; b = b.older {
		if b.name == name && (b.body != nil) == function {
			return b
		}
	}
	return nil
}

// value returns a variable's value, if the line has set it.
func (s *scope) value(name string) (string, bool) {
	if b := s.lookup(name, false); b != nil && len(b.values) > 0 {
		return b.values[0], true
	}
	return unknown, false
}

// doubt forgets whatever a branch of s, which may or may not have run, has changed.
// It returns how many bindings it added.
func (s *scope) doubt(branch *scope, forked *binding) int {
	if branch.dir != s.dir {
		s.dir, s.previous, s.pushed = "", "", nil
	}
	if !slices.Equal(branch.params, s.params) {
		s.params = nil
	}
	seen := map[string]bool{}
	for b := branch.bindings; b != forked && b != nil; b = b.older {
		if !seen[b.name] {
			seen[b.name] = true
			s.set(b.name, unknown)
		}
	}
	return len(seen)
}

// abs returns the clean absolute form of a path word, or "" if that is unknown.
func (s *scope) abs(word string) string {
	switch {
	case word == "" || len(word) > maxValueBytes || !known(word):
		return ""
	case filepath.IsAbs(word):
		return filepath.Clean(word)
	case s.dir == "":
		return ""
	}
	return filepath.Join(s.dir, word)
}

// within returns a child scope that has changed to each of dirs in turn.
func (s *scope) within(dirs ...string) *scope {
	child := *s
	for _, dir := range dirs {
		if dir != "" {
			child.dir = child.abs(dir)
		}
	}
	return &child
}
