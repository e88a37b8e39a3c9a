package shell

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
)

func patch(c call) {
	o := parse(c.args, "p|strip= i|input= o|output= d|directory= r|reject-file= F|fuzz= z|suffix= B= D= V= C|check|dry-run")
	c.s = c.s.within(o.value("directory"))
	switch {
	case o.has("dry-run"):
	case o.has("output"):
		c.writeFiles(c.s, o.values("output"), edits)
	case len(o.operands) > 0:
		c.writeFiles(c.s, o.operands[:1], edits)
	default:
		c.writeDiff(c.input(o.value("input")), cmp.Or(o.value("strip"), "all"), false)
	}
}

func gitApply(c call) {
	o := parse(c.args, "p= C= directory= exclude= include= whitespace= check stat numstat summary apply cached")
	switch {
	case o.has("check", "stat", "numstat", "summary") && !o.has("apply") || o.has("cached"):
	case o.has("exclude", "include", "directory"):
		c.giveUp()
	default:
		c.writeDiff(c.input(first(o.operands)), cmp.Or(o.value("p"), "1"), true)
	}
}

// writeDiff records the files of a unified diff, less strip leading directories, or all of them if strip is no number.
// Under git, the paths of git's own diffs start at the checkout's root.
func (c call) writeDiff(diff, strip string, underGit bool) {
	if !known(diff) {
		c.giveUp()
	}
	if !c.spend(&c.text, len(diff)) {
		return
	}
	s := c.s
	if underGit && strings.Contains(diff, "diff --git ") {
		if root := checkoutRoot(s.dir); known(root) {
			s = s.within(root)
		}
	}
	levels, err := strconv.Atoi(strip)
	if err != nil {
		levels = maxValueBytes
	}
	var previous string
	var oldLines, newLines int // left in the current hunk, whose content may look like headers
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "@@ "):
			oldLines, newLines = hunkSize(line)
		case strings.HasPrefix(line, "diff "):
			oldLines, newLines = 0, 0
		case oldLines > 0 || newLines > 0:
			if !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, `\`) {
				oldLines--
			}
			if !strings.HasPrefix(line, "-") && !strings.HasPrefix(line, `\`) {
				newLines--
			}
			line = ""
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			before, now := diffPath(previous[4:], levels), diffPath(line[4:], levels)
			switch {
			case now == "":
				c.write(s, before, unlinks)
			case !underGit && !exists(s.abs(now)) && exists(s.abs(before)): // as from `diff f f.new`
				c.write(s, before, edits)
			default:
				c.write(s, now, edits)
			}
		case strings.HasPrefix(line, "rename from "):
			c.write(s, diffPath(line[len("rename from "):], 0), unlinks)
		case strings.HasPrefix(line, "rename to "), strings.HasPrefix(line, "copy to "):
			_, name, _ := strings.Cut(line, " to ")
			c.write(s, diffPath(name, 0), edits)
		}
		previous = line
	}
}

// hunkSize returns the line counts of a header such as "@@ -1,3 +1 @@".
func hunkSize(header string) (oldLines, newLines int) {
	fields := strings.SplitN(header, " ", 4)
	count := func(field string) int {
		_, size, _ := strings.Cut(field, ",")
		n, _ := strconv.Atoi(cmp.Or(size, "1")) // a malformed size counts as none
		return n
	}
	return count(fields[1]), count(first(after(2, fields)))
}

// diffPath returns the path in a diff's header, or "" for /dev/null.
func diffPath(header string, strip int) string {
	name, _, _ := strings.Cut(header, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if name == "/dev/null" {
		return ""
	}
	parts := strings.SplitN(name, "/", min(max(strip, 0), maxValueBytes)+1)
	return parts[len(parts)-1]
}

// applyPatch reads Codex's patch format, given as an argument or on standard input.
func applyPatch(c call) {
	text := cmp.Or(first(c.args), c.stdin)
	if !known(text) {
		c.giveUp()
	}
	if !c.spend(&c.text, len(text)) {
		return
	}
	for name, deleted := range PatchFiles(text) {
		if deleted {
			c.write(c.s, name, unlinks)
		} else {
			c.write(c.s, name, edits)
		}
	}
}

// PatchFiles yields each name that a patch in Codex's format adds, updates,
// moves to or deletes, and whether it deletes it.
func PatchFiles(patch string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		updating := false
		for line := range strings.Lines(patch) {
			// Codex accepts an indented header, except in an update, where it is a line of context.
			if !updating {
				line = strings.TrimSpace(line)
			}
			header, name, _ := strings.Cut(line, ": ")
			switch header {
			case "*** Add File", "*** Delete File":
				updating = false
			case "*** Update File", "*** Move to":
				updating = true
			default:
				continue
			}
			if name = strings.TrimSpace(name); name != "" && !yield(name, header == "*** Delete File") {
				return
			}
		}
	}
}
