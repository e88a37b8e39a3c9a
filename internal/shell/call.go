package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"dosd/kernel/hook"
)

// call is one simple command, expanded.
type call struct {
	*reader
	setting
	s *scope
	// name is the program without its directory.
	name string
	args []string
}

func (r *reader) simple(s *scope, cmd *syntax.CallExpr, in setting) string {
	if len(cmd.Args) == 0 {
		r.assign(s, cmd.Assigns)
		return ""
	}
	// The patterns of commands that only read are left alone, which keeps `ls **/*` free.
	argv := r.words(s, cmd.Args[:1], false)
	name := program(first(argv))
	function := s.lookup(first(argv), true)
	glob := function != nil || writerFor(name) != nil || wrapperFor(name) != nil
	argv = append(argv, r.words(s, cmd.Args[1:], glob)...)
	if len(cmd.Assigns) > 0 {
		s = s.within()
		r.assign(s, cmd.Assigns)
	}
	if function == nil {
		return r.run(s, argv, in)
	}
	return r.deeper(func() string {
		outer := s.params
		defer func() { s.params = outer }()
		s.params = argv[1:]
		return r.stmt(s, function.body, in)
	})
}

// program drops a command's directory, and the version that npx and uvx allow.
func program(word string) string {
	name, _, _ := strings.Cut(word[strings.LastIndexByte(word, '/')+1:], "@")
	return name
}

func (r *reader) deeper(read func() string) string {
	if r.depth == maxDepth || !r.spend(&r.steps, 1) {
		return r.giveUp()
	}
	r.depth++
	defer func() { r.depth-- }()
	return read()
}

// run reads one command given as words.
func (r *reader) run(s *scope, argv []string, in setting) string {
	if len(argv) == 0 {
		return ""
	}
	c := call{reader: r, setting: in, s: s, name: program(argv[0]), args: argv[1:]}
	if unwrap := wrapperFor(c.name); unwrap != nil {
		if inner := unwrap(c); inner != nil {
			return r.deeper(inner)
		}
	}
	shown := slices.Clone(argv)
	for i, word := range shown {
		if !known(word) {
			shown[i] = ""
		}
	}
	r.effects.Commands = append(r.effects.Commands, hook.Command{Argv: shown, Decisive: in.exit != hidden})
	if !known(c.name) {
		return r.giveUp()
	}
	if write := writerFor(c.name); write != nil && first(c.args) != "--help" && first(c.args) != "--version" {
		write(c)
	}
	c.changeScope()
	return c.output()
}

// changeScope applies the builtins that change the shell's own state.
func (c call) changeScope() {
	s := c.s
	switch c.name {
	case "cd", "pushd":
		operands := parse(c.args, "+").operands
		target := s.abs(first(operands))
		switch {
		case c.name == "pushd" && (len(operands) == 0 || strings.HasPrefix(operands[0], "+")):
			s.dir, s.previous, s.pushed = "", s.dir, nil
			return
		case len(operands) == 0:
			home, _ := s.value("HOME")
			target = s.abs(home)
		case operands[0] == "-":
			target = s.previous
		}
		if c.name == "pushd" {
			s.pushed = append(slices.Clip(s.pushed), s.dir)
		}
		s.dir, s.previous = target, s.dir
	case "popd":
		s.dir, s.previous = "", s.dir
		if n := len(s.pushed); n > 0 && len(c.args) == 0 {
			s.dir, s.pushed = s.pushed[n-1], s.pushed[:n-1]
		}
	case "set":
		if rest := s.setOptions(c.args); len(rest) > 0 {
			s.params = rest
		}
	case "shift":
		s.params = after(1, s.params)
		if len(c.args) > 0 {
			s.params = nil
		}
	case "read", "unset", "mapfile", "readarray", "getopts":
		for _, arg := range c.args {
			if syntax.ValidName(arg) && c.spend(&c.steps, 1) {
				s.set(arg, unknown)
			}
		}
	case "printf":
		if first(c.args) == "-v" {
			s.set(first(c.args[1:]), unknown)
		}
	}
}

// setOptions applies the leading options of `set` or of a shell, and returns the other arguments.
func (s *scope) setOptions(args []string) []string {
	for len(args) > 0 && len(args[0]) > 1 && (args[0][0] == '-' || args[0][0] == '+') {
		arg, on := args[0], args[0][0] == '-'
		args = args[1:]
		if arg == "--" {
			break
		}
		if arg[1] == '-' {
			continue
		}
		named := ""
		if strings.ContainsAny(arg, "oO") {
			named, args = first(args), after(1, args)
		}
		if strings.Contains(arg, "e") || named == "errexit" {
			s.errexit = on
		}
		if named == "pipefail" {
			s.pipefail = on
		}
	}
	return args
}

// output returns what the command prints, for the few whose output commonly becomes a path, a script or a patch.
func (c call) output() string {
	switch c.name {
	case "cd", "set", "true", ":", "mkdir":
		return ""
	case "echo":
		if !strings.HasPrefix(first(c.args), "-") {
			return strings.Join(c.args, " ") + "\n"
		}
	case "printf":
		if format := first(c.args); format == `%s\n` || format == "%s" && len(c.args) == 2 {
			return strings.Join(c.args[1:], "\n") + "\n"
		}
	case "cat":
		if len(c.args) <= 1 {
			return c.input(first(c.args))
		}
	case "tee":
		return c.stdin
	case "pwd":
		if c.s.dir != "" {
			return c.s.dir + "\n"
		}
	case "dirname":
		if len(c.args) == 1 && known(c.args[0]) {
			return filepath.Dir(filepath.Clean(c.args[0])) + "\n"
		}
	case "basename":
		if name := first(c.args); len(c.args) <= 2 && known(strings.Join(c.args, "")) && !strings.HasPrefix(name, "-") {
			return strings.TrimSuffix(filepath.Base(name), first(after(1, c.args))) + "\n"
		}
	case "git":
		if slices.Equal(c.args, []string{"rev-parse", "--show-toplevel"}) {
			return checkoutRoot(c.s.dir) + "\n"
		}
	}
	return unknown
}

// input returns the text of a file operand, where none or a dash means standard input.
func (c call) input(file string) string {
	if file == "" || file == "-" || file == "/dev/stdin" {
		return c.stdin
	}
	return c.content(c.s.abs(file))
}
