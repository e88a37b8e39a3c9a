package shell

import (
	"slices"
	"strings"
)

// A wrapper returns the reading of what a command runs in turn, or nil if this use of it runs nothing visible.
type wrapper func(call) func() string

func wrapperFor(name string) wrapper {
	switch name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		return subshell
	case "eval":
		return eval
	case "env", "cross-env":
		return env
	case "xargs":
		return xargs
	case "dos":
		return dos
	case "command", "builtin":
		return builtin
	case "sudo", "doas", "timeout", "gtimeout", "nice", "ionice", "time", "nohup", "setsid", "stdbuf", "exec", "flock",
		"xvfb-run", "npx", "bunx", "pnpx", "uvx", "uv", "poetry", "pipenv", "pdm", "pipx", "rye", "bundle", "npm", "pnpm", "yarn":
		return launcher
	}
	return nil
}

// runs returns the reading of argv in s, or nil if there is no command.
func (c call) runs(s *scope, argv []string) func() string {
	if len(argv) == 0 {
		return nil
	}
	return func() string { return c.run(s, argv, c.setting) }
}

// interprets returns the reading of a script in a new shell.
func (c call) interprets(s *scope, script string) func() string {
	return func() string { return c.script(s, script, c.setting) }
}

func (c call) newShell() *scope {
	return &scope{dir: c.s.dir, bindings: c.s.bindings}
}

func subshell(c call) func() string {
	s := c.newShell()
	operands := s.setOptions(c.args)
	given := func(letter string) bool {
		return slices.ContainsFunc(c.args[:len(c.args)-len(operands)], func(arg string) bool {
			return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, letter)
		})
	}
	var script string
	switch {
	case given("n") || first(c.args) == "--version":
		return nil
	case given("c"):
		s.params = after(2, operands)
		return c.interprets(s, first(operands))
	case given("s"):
		script, s.params = c.stdin, operands
	default:
		script, s.params = c.input(first(operands)), after(1, operands)
	}
	if script == unknown {
		if len(operands) == 0 {
			c.giveUp()
		}
		return nil
	}
	c.stdin = unknown
	return c.interprets(s, script)
}

// eval is read as far as its text is known, but is always opaque, since quoting twice hides too much.
func eval(c call) func() string {
	c.giveUp()
	return c.interprets(c.s, strings.Join(c.args, " "))
}

func builtin(c call) func() string {
	o := parse(c.args, "+")
	if o.has("v", "V") {
		return nil
	}
	return c.runs(c.s, o.operands)
}

func env(c call) func() string {
	o := parse(c.args, "+u|unset= C|chdir= S|split-string=")
	argv := append(strings.Fields(o.value("split-string")), o.operands...)
	if first(argv) == "-" {
		argv = argv[1:]
	}
	return c.runsAssigning(c.s.within(o.value("chdir")), argv)
}

// runsAssigning is runs for a command that may start with NAME=value words.
func (c call) runsAssigning(s *scope, argv []string) func() string {
	for len(argv) > 0 && c.spend(&c.steps, 1) {
		name, value, assigns := strings.Cut(argv[0], "=")
		if !assigns {
			break
		}
		s.set(name, value)
		argv = argv[1:]
	}
	return c.runs(s, argv)
}

// launcher covers the programs that take options, perhaps a word of their own, and then a command.
func launcher(c call) func() string {
	const uv = "+with= from= p|python= project= directory|chdir= extra= group= package= env-file= with-requirements= with-editable= index="
	var spec string
	var verbs []string
	skip := 0
	switch c.name {
	case "sudo", "doas":
		spec = "+u|user= g|group= h|host= p|prompt= C= D|chdir= R= T= U= l|list"
	case "timeout", "gtimeout":
		spec, skip = "+s|signal= k|kill-after=", 1
	case "flock":
		spec, skip = "+w|wait|timeout= E|conflict-exit-code=", 1
	case "nice", "ionice":
		spec = "+n|adjustment= c|class="
	case "time":
		spec = "+f|format= o|output="
	case "stdbuf":
		spec = "+i|input= o|output= e|error="
	case "exec":
		spec = "+a="
	case "xvfb-run":
		spec = "+s|server-args= n|server-num= e= f="
	case "npx", "bunx", "pnpx":
		spec = "+p|package= c|call="
	case "uvx":
		spec = uv
	case "uv":
		spec, verbs = uv, []string{"run"}
	case "poetry", "pipenv", "pdm", "pipx", "rye":
		spec, verbs = "+spec= C|directory|chdir=", []string{"run"}
	case "bundle":
		spec, verbs = "+", []string{"exec"}
	case "npm", "pnpm", "yarn":
		spec, verbs = "+package= c|call= C|dir|cwd|chdir= F|filter|workspace=", []string{"exec", "dlx"}
	default:
		spec = "+"
	}
	o := parse(c.args, spec)
	if verbs != nil {
		if !slices.Contains(verbs, first(o.operands)) {
			return nil
		}
		inner := parse(o.operands[1:], spec)
		o.flags, o.operands = append(o.flags, inner.flags...), inner.operands
	}
	s, argv := c.s.within(o.value("chdir")), after(skip, o.operands)
	if o.has("workspace") {
		s.dir = ""
	}
	switch {
	case o.has("list"):
		return nil
	case o.has("call"):
		return c.interprets(s, o.value("call"))
	case c.name == "flock" && first(argv) == "-c":
		return c.interprets(s, first(argv[1:]))
	}
	return c.runsAssigning(s, argv)
}

func dos(c call) func() string {
	end := slices.Index(c.args, "--")
	if end < 0 {
		return nil
	}
	words := parse(c.args[:end], "workspace=").operands
	switch first(words) + " " + first(after(1, words)) {
	case "lease run", "lease-lane run", "run exec":
		return c.runs(c.s.within(), c.args[end+1:])
	}
	return nil
}

func xargs(c call) func() string {
	o := parse(c.args, "+I= i|replace? n|max-args= P|max-procs= L= s|max-chars= E= d|delimiter= a|arg-file= 0|null")
	if len(o.operands) == 0 {
		return nil
	}
	input := c.stdin
	if len(input) > maxValueBytes || strings.ContainsAny(input, `"'\`) || o.has("delimiter", "arg-file", "null") {
		input = unknown
	}
	c.stdin = ""
	placeholder := o.value("I") + o.value("replace")
	if placeholder == "" && o.has("replace") {
		placeholder = "{}"
	}
	if placeholder == "" {
		items := strings.Fields(input)
		if o.has("max-args", "L") && len(items) > 1 && (o.operands[0] == "cp" || o.operands[0] == "mv") {
			items = []string{unknown} // which item is a target depends on the batches
		}
		return c.runs(c.s.within(), append(o.operands, items...))
	}
	return func() string {
		for line := range strings.Lines(input) {
			c.runWith(o.operands, placeholder, strings.TrimSpace(line))
		}
		return unknown
	}
}

// runWith reads a command of xargs or find, with item in place of each placeholder.
func (c call) runWith(template []string, placeholder, item string) {
	if !c.spend(&c.fields, len(template)) {
		return
	}
	argv := make([]string, len(template))
	for i, word := range template {
		if !c.spend(&c.text, len(word)+strings.Count(word, placeholder)*len(item)) {
			return
		}
		argv[i] = strings.ReplaceAll(word, placeholder, item)
	}
	c.deeper(func() string { return c.run(c.s.within(), argv, c.setting) })
}
