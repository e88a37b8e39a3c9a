package shell

import (
	"slices"
	"strings"
)

// options is a parsed argument list.
type options struct {
	flags    []flag
	operands []string
	// separator is how many operands came before `--`, or -1 without one.
	separator int
}

type flag struct{ name, value string }

// parse reads args as getopt_long does, with bundles, abbreviations and --no-NAME.
//
// The spec lists options between spaces, each as its names between bars, of
// which the last is the one to ask for. A final = marks one that takes a value,
// and ? one whose value must be attached. Options left out take no value.
// A spec that starts with + ends the options at the first operand, and one that
// starts with - has long options with a single dash, and so no bundles.
func parse(args []string, spec string) options {
	o := options{separator: -1}
	stops, bundles := strings.HasPrefix(spec, "+"), !strings.HasPrefix(spec, "-")
	spec = strings.TrimLeft(spec, "+-")
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			o.separator = len(o.operands)
			o.operands = append(o.operands, args...)
			return o
		case len(arg) < 2 || arg[0] != '-':
			o.operands = append(o.operands, arg)
			if stops {
				o.operands = append(o.operands, args...)
				return o
			}
		case arg[1] == '-' || !bundles:
			args = o.long(strings.TrimLeft(arg, "-"), args, spec)
		default:
			args = o.bundle(arg[1:], args, spec)
		}
	}
	return o
}

// long and bundle each read one argument and return those that are left.
func (o *options) long(arg string, rest []string, spec string) []string {
	given, value, attached := strings.Cut(arg, "=")
	name, kind, listed := find(spec, given)
	if positive, negated := strings.CutPrefix(given, "no-"); negated && !listed {
		positive, _, _ = find(spec, positive)
		o.flags = slices.DeleteFunc(o.flags, func(f flag) bool { return f.name == positive })
	}
	if kind == '=' && !attached && len(rest) > 0 {
		value, rest = rest[0], rest[1:]
	}
	o.add(name, value)
	return rest
}

func (o *options) bundle(letters string, rest []string, spec string) []string {
	for i := range min(len(letters), maxFlags) {
		name, kind, _ := find(spec, letters[i:i+1])
		if kind == 0 {
			o.add(name, "")
			continue
		}
		value := letters[i+1:]
		if kind == '=' && value == "" && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		o.add(name, value)
		break
	}
	return rest
}

// maxFlags bounds the flags kept for one command.
const maxFlags = 256

func (o *options) add(name, value string) {
	if len(o.flags) < maxFlags {
		o.flags = append(o.flags, flag{name, value})
	}
}

// find looks an option up by one of its names, or by a prefix of just one long name.
func find(spec, given string) (name string, kind byte, listed bool) {
	matches := 0
	for entry := range strings.FieldsSeq(spec) {
		names := strings.TrimRight(entry, "=?")
		var entryKind byte
		if len(names) < len(entry) {
			entryKind = entry[len(names)]
		}
		last := names[strings.LastIndexByte(names, '|')+1:]
		for alias := range strings.SplitSeq(names, "|") {
			if alias == given {
				return last, entryKind, true
			}
			if len(given) > 1 && strings.HasPrefix(alias, given) && name != last {
				name, kind = last, entryKind
				matches++
			}
		}
	}
	if matches != 1 {
		return given, 0, false
	}
	return name, kind, true
}

// has reports whether any of the named options was given.
func (o options) has(names ...string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return slices.Contains(names, f.name) })
}

func (o options) values(name string) []string {
	var values []string
	for _, f := range o.flags {
		if f.name == name {
			values = append(values, f.value)
		}
	}
	return values
}

// value returns the last value given for an option.
func (o options) value(name string) string {
	for _, f := range slices.Backward(o.flags) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// first returns the first word, or "" if there is none.
func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

// after returns the words that follow the first n.
func after(n int, words []string) []string { return words[min(n, len(words)):] }
