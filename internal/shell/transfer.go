package shell

import (
	"path"
	"slices"
	"strings"
)

// transfer covers cp, install, mv and ln.
func transfer(c call) {
	o := parse(c.args, "t|target-directory= T|no-target-directory S|suffix= r|R|recursive a|archive n|no-clobber no-dereference "+
		"parents d|directory m|mode= o|owner= g|group=")
	if c.name == "install" && o.has("directory") {
		return
	}
	if c.name == "ln" && len(o.operands) == 1 && !o.has("target-directory") {
		o.operands = append(o.operands, ".")
	}
	// For ln, -n means that a link to a directory is itself the target.
	exact := o.has("no-target-directory") ||
		c.name == "ln" && o.has("no-clobber", "no-dereference") && len(o.operands) == 2 && isSymlink(c.s.abs(o.operands[1]))
	for _, move := range c.pairs(o, exact) {
		switch {
		case c.name == "ln":
			c.write(c.s, move.to, unlinks)
		case o.has("no-clobber") && exists(c.s.abs(move.to)):
		case c.name == "mv":
			c.move(move)
		case !c.isDir(c.s.abs(move.from)):
			c.write(c.s, move.to, edits)
		case o.has("recursive", "archive"):
			c.copyTree(c.s.abs(move.from), move.to, o.has("no-clobber"))
		}
	}
}

// pair is a source and the name that it gets.
type pair struct{ from, to string }

// pairs matches each source with its target. If exact, the last operand is the new name even when it is a directory.
func (c call) pairs(o options, exact bool) []pair {
	sources, target, into := o.operands, o.value("target-directory"), true
	if target == "" {
		if len(sources) < 2 {
			return nil
		}
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		into = !exact && (len(sources) > 1 || c.isDir(c.s.abs(target)) ||
			strings.HasSuffix(target, "/") && !c.isDir(c.s.abs(sources[0])))
	}
	pairs := make([]pair, len(sources))
	for i, source := range sources {
		switch {
		case !into:
			pairs[i] = pair{source, target}
		case o.has("parents"):
			pairs[i] = pair{source, target + "/" + source}
		default:
			pairs[i] = pair{source, target + "/" + path.Base(source)}
		}
	}
	return pairs
}

func (c call) move(p pair) {
	how := unlinks
	if from := c.s.abs(p.from); c.isDir(from) && !isSymlink(from) {
		how = unlinksTree
		c.makeDir(c.s.abs(p.to))
	}
	c.write(c.s, strings.TrimRight(p.from, "/"), how)
	c.write(c.s, p.to, how)
}

// copyTree records a copy of the directory from. Onto an existing directory it writes only the names that from has.
func (c call) copyTree(from, to string, keepExisting bool) {
	if target := c.s.abs(to); !exists(target) {
		c.write(c.s, to, editsTree)
		c.makeDir(target)
		return
	}
	entries, err := c.readDir(from)
	if err != nil {
		c.giveUp()
	}
	for _, entry := range entries {
		target := to + "/" + entry.Name()
		if entry.IsDir() {
			c.copyTree(from+"/"+entry.Name(), target, keepExisting)
		} else if !keepExisting || !exists(c.s.abs(target)) {
			c.write(c.s, target, edits)
		}
	}
}

func rsync(c call) {
	o := parse(c.args, "n|dry-run list-only r|recursive a|archive R|relative e|rsh= f|filter= F C|cvs-exclude exclude= include= "+
		"exclude-from= include-from= files-from= del|delete-before|delete-after|delete-during|delete ignore-existing existing remove-source-files "+
		"chmod= chown= port= timeout= bwlimit= log-file= rsync-path= link-dest= backup backup-dir= T|temp-dir=")
	if len(o.operands) < 2 || o.has("dry-run", "list-only") {
		return
	}
	remote := func(word string) bool {
		host, _, _ := strings.Cut(word, "/")
		return strings.Contains(host, ":")
	}
	sources, target := o.operands[:len(o.operands)-1], o.operands[len(o.operands)-1]
	if remote(target) {
		return
	}
	if o.has("relative", "filter", "F", "cvs-exclude", "exclude", "include", "exclude-from", "include-from", "files-from", "existing") ||
		slices.ContainsFunc(sources, remote) {
		c.giveUp()
		return
	}
	for _, source := range sources {
		from, to := c.s.abs(source), target+"/"+path.Base(source)
		if strings.HasSuffix(source, "/") {
			to = target
		}
		switch {
		case !c.isDir(from):
			if len(sources) == 1 && !c.isDir(c.s.abs(target)) && !strings.HasSuffix(target, "/") {
				to = target
			}
			c.writeFiles(c.s, []string{to}, edits)
		case !o.has("recursive", "archive"):
			continue
		case o.has("delete"):
			c.write(c.s, to, editsTree)
		default:
			c.copyTree(from, to, o.has("ignore-existing"))
		}
		if o.has("remove-source-files") {
			c.write(c.s, source, unlinksTree)
		}
	}
}
