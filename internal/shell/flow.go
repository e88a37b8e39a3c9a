package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// exitRole is what becomes of a statement's failure.
type exitRole int

const (
	hidden exitRole = iota
	// aborts means that the line fails through `set -e` alone, which spares the left of &&.
	aborts
	decides
)

// setting is what a statement gets from its surroundings.
type setting struct {
	stdin string
	exit  exitRole
}

func (in setting) hiding() setting { return setting{stdin: in.stdin} }

// list reads statements in turn. Like everything that reads a command, it returns the standard output.
func (r *reader) list(s *scope, stmts []*syntax.Stmt, in setting) string {
	var out string
	for i, stmt := range stmts {
		here := in
		if i < len(stmts)-1 {
			here.exit = hidden
			if s.errexit || endsInExit(stmt) {
				here.exit = min(in.exit, aborts)
			}
		}
		out = join(out, r.stmt(s, stmt, here))
	}
	return out
}

// join returns one output followed by another. Output is of use only when small, so much of it counts as unknown.
func join(first, second string) string {
	if first != "" && second != "" && len(first)+len(second) > maxValueBytes {
		return unknown
	}
	return first + second
}

func (r *reader) stmt(s *scope, stmt *syntax.Stmt, in setting) string {
	if !r.spend(&r.steps, 1) {
		return unknown
	}
	if stmt.Background {
		s = s.within()
	}
	if stmt.Background || stmt.Negated {
		in.exit = hidden
	}
	stdout := r.redirect(s, stmt.Redirs, &in)
	out := r.command(s, stmt.Cmd, in)
	if stdout == nil {
		return out
	}
	r.fill(*stdout, out)
	return ""
}

func (r *reader) command(s *scope, cmd syntax.Command, in setting) string {
	switch cmd := cmd.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return r.simple(s, cmd, in)
	case *syntax.BinaryCmd:
		return r.binary(s, cmd, in)
	case *syntax.Block:
		return r.list(s, cmd.Stmts, in)
	case *syntax.Subshell:
		return r.list(s.within(), cmd.Stmts, in)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return r.stmt(s, cmd.Stmt, in)
		}
	case *syntax.IfClause:
		var branches [][]*syntax.Stmt
		for clause := cmd; clause != nil; clause = clause.Else {
			r.list(s, clause.Cond, in.hiding())
			branches = append(branches, clause.Then)
		}
		r.maybe(s, in, branches...)
	case *syntax.CaseClause:
		r.literal(s, cmd.Word)
		var branches [][]*syntax.Stmt
		for _, item := range cmd.Items {
			branches = append(branches, item.Stmts)
		}
		r.maybe(s, in, branches...)
	case *syntax.WhileClause:
		r.list(s, cmd.Cond, in.hiding())
		r.maybe(s, in.hiding(), cmd.Do)
	case *syntax.ForClause:
		r.loop(s, cmd, in)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			s.bind(binding{name: cmd.Name.Value, body: cmd.Body})
		}
		return ""
	case *syntax.DeclClause:
		r.assign(s, cmd.Args)
		return ""
	case *syntax.TestClause:
		r.expression(s, cmd, false)
	case *syntax.ArithmCmd, *syntax.LetClause:
		r.expression(s, cmd, true)
	default:
		return r.giveUp()
	}
	return unknown
}

func (r *reader) binary(s *scope, cmd *syntax.BinaryCmd, in setting) string {
	left := in.hiding()
	switch cmd.Op {
	case syntax.AndStmt:
		if in.exit == decides {
			left = in
		}
		return join(r.stmt(s, cmd.X, left), r.stmt(s, cmd.Y, in))
	case syntax.OrStmt:
		if fails(cmd.Y) && in.exit != hidden {
			left.exit = decides
		}
		r.stmt(s, cmd.X, left)
		r.maybe(s, in, []*syntax.Stmt{cmd.Y})
		return unknown
	default:
		if s.pipefail {
			left = in
		}
		in.stdin = r.stmt(s.within(), cmd.X, left)
		return r.stmt(s.within(), cmd.Y, in)
	}
}

// endsInExit reports whether stmt has the form `command || exit 1`.
func endsInExit(stmt *syntax.Stmt) bool {
	cmd, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return ok && cmd.Op == syntax.OrStmt && fails(cmd.Y)
}

// fails reports whether stmt, run after a failure, ends the shell with a failure.
func fails(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return len(cmd.Args) > 0 && cmd.Args[0].Lit() == "exit" && (len(cmd.Args) == 1 || cmd.Args[1].Lit() != "0")
	case *syntax.Block:
		if len(cmd.Stmts) > 0 {
			// A bare exit would pass on the status of the block's previous command.
			last, ok := cmd.Stmts[len(cmd.Stmts)-1].Cmd.(*syntax.CallExpr)
			return ok && len(last.Args) > 1 && fails(cmd.Stmts[len(cmd.Stmts)-1])
		}
	}
	return false
}

// maybe reads branches of which any or none may run.
func (r *reader) maybe(s *scope, in setting, branches ...[]*syntax.Stmt) {
	start := *s
	for _, stmts := range branches {
		branch := start
		r.list(&branch, stmts, in)
		if r.steps < 0 || !r.spend(&r.steps, s.doubt(&branch, start.bindings)) {
			return
		}
	}
}

func (r *reader) loop(s *scope, cmd *syntax.ForClause, in setting) {
	in.exit = min(in.exit, aborts)
	if !s.errexit {
		in.exit = hidden
	}
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		r.expression(s, cmd.Loop, true)
		r.maybe(s, in, cmd.Do)
		return
	}
	items := []string{unknown}
	if iter.InPos.IsValid() && !cmd.Select {
		items = r.words(s, iter.Items, true)
	}
	for _, item := range items {
		if r.steps < 0 {
			return
		}
		s.set(iter.Name.Value, item)
		r.list(s, cmd.Do, in)
	}
}

// expression reads the substitutions within a test or a sum. A sum may assign to any name in it.
func (r *reader) expression(s *scope, node syntax.Node, assigns bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		word, ok := node.(*syntax.Word)
		if !ok {
			return true
		}
		if name := word.Lit(); assigns && syntax.ValidName(name) && r.spend(&r.steps, 1) {
			s.set(name, unknown)
		}
		r.literal(s, word)
		return false
	})
}

func (r *reader) assign(s *scope, assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name == nil || a.Naked || !r.spend(&r.steps, 1) {
			continue
		}
		name, value := a.Name.Value, r.literal(s, a.Value)
		switch {
		case a.Index != nil || a.Append && a.Array != nil:
			s.set(name, unknown)
		case a.Array != nil:
			var values []string
			for _, element := range a.Array.Elems {
				if element.Value != nil {
					values = append(values, r.words(s, []*syntax.Word{element.Value}, true)...)
				}
			}
			s.bind(binding{name: name, values: values, array: true})
		case a.Append:
			old, _ := s.value(name)
			s.set(name, old+value)
		default:
			s.set(name, value)
		}
	}
}

// sink is a file that takes a statement's standard output.
type sink struct {
	path    string
	appends bool
}

// redirect records the files that redirections write, sets in's input, and returns where the output goes, if elsewhere.
func (r *reader) redirect(s *scope, redirs []*syntax.Redirect, in *setting) (stdout *sink) {
	for _, redir := range redirs {
		if redir.Op == syntax.Hdoc || redir.Op == syntax.DashHdoc {
			in.stdin = r.heredoc(s, redir)
			continue
		}
		target := r.literal(s, redir.Word)
		switch redir.Op {
		case syntax.WordHdoc:
			in.stdin = target + "\n"
		case syntax.RdrIn:
			in.stdin = r.content(s.abs(target))
		case syntax.DplIn:
		default:
			duplicates := redir.Op == syntax.DplOut && (!known(target) || strings.Trim(target, "0123456789-") == "")
			to := sink{appends: redir.Op == syntax.AppOut || redir.Op == syntax.AppAll}
			if !duplicates {
				r.write(s, target, edits)
				to.path = s.abs(target)
			}
			if redir.N == nil || redir.N.Value == "1" {
				stdout = &to
			}
		}
	}
	return stdout
}
