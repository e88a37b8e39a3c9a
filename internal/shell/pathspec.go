package shell

import (
	"strings"
)

// pathspec is one of git's path arguments with its magic taken off.
type pathspec struct {
	pattern      string
	top, exclude bool
}

func parsePathspec(word string) pathspec {
	rest, magic := strings.CutPrefix(word, ":")
	if !magic {
		return pathspec{pattern: word}
	}
	if long, ok := strings.CutPrefix(rest, "("); ok {
		keywords, pattern, _ := strings.Cut(long, ")")
		p := pathspec{pattern: pattern}
		for keyword := range strings.SplitSeq(keywords, ",") {
			switch keyword {
			case "top":
				p.top = true
			case "exclude":
				p.exclude = true
			case "glob":
				p.pattern = strings.ReplaceAll(p.pattern, "**/", "*")
			case "literal", "icase", "":
			default:
				p.pattern = unknown
			}
		}
		return p
	}
	pattern := strings.TrimLeft(rest, "/!^")
	signs := rest[:len(rest)-len(pattern)]
	return pathspec{pattern: strings.TrimPrefix(pattern, ":"), top: strings.Contains(signs, "/"), exclude: strings.ContainsAny(signs, "!^")}
}

// resolve makes pathspecs absolute. It drops unknown ones, and fails if the rest would overstate the reach.
func (g gitCall) resolve(words []string) (paths, except []string, ok bool) {
	var whole, dropped bool
	for _, word := range words {
		p, s := parsePathspec(word), g.s
		if p.top && p.pattern == "" && !p.exclude {
			whole = true
			continue
		}
		if p.top {
			s = s.within(checkoutRoot(s.dir))
		}
		path := s.dir
		if p.pattern != "" {
			path = s.abs(p.pattern)
		}
		switch {
		case word == "" || path == "" && p.exclude:
			return nil, nil, false
		case path == "":
			dropped = true
			g.giveUp()
		case p.exclude:
			except = append(except, path)
		default:
			paths = append(paths, path)
		}
	}
	if whole {
		return nil, except, true
	}
	return paths, except, len(paths) > 0 || !dropped
}

// splitRevision separates the operands of checkout or reset into a revision, if there is one, and pathspecs.
func (g gitCall) splitRevision(o options) (revision string, pathspecs []string) {
	if o.separator == 0 || len(o.operands) == 0 || o.separator < 0 && g.isPath(o.operands[0]) {
		return "", o.operands
	}
	return o.operands[0], o.operands[1:]
}

// isPath reports whether word names a file, cannot name a revision, or may well be a path for all that is known.
func (g gitCall) isPath(word string) bool {
	return !known(word) || exists(g.s.abs(word)) || strings.ContainsAny(word, "*?[") ||
		strings.IndexAny(word, ".:/") == 0 || strings.HasSuffix(word, "/")
}

// literalPaths returns the pathspecs that are ordinary paths, or none if some exclude others.
func literalPaths(words []string) []string {
	var paths []string
	for _, word := range words {
		if parsePathspec(word).exclude {
			return nil
		}
		if !strings.HasPrefix(word, ":") {
			paths = append(paths, word)
		}
	}
	return paths
}
