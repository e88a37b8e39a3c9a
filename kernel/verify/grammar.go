package verify

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Grammar is a [Stamp] made ready for matching. Its unexported methods take lower-case text.
type Grammar struct {
	dirs, bundles, bookkeeping, markers []string
	trailer, subPhase                   bool
}

// NewGrammar prepares stamp.
func NewGrammar(stamp Stamp) Grammar {
	return Grammar{
		dirs:        foldAll(stamp.SubjectDirs),
		bundles:     foldAll(stamp.SummaryBundlePrefixes),
		bookkeeping: foldAll(stamp.BookkeepingPrefixes),
		markers:     foldAll(stamp.ProgressMarkers),
		trailer:     stamp.TrailerStamp,
		subPhase:    stamp.SubPhaseParentFallback,
	}
}

// afterDir reports whether match accepts s once its "DIR/" is removed.
func (g Grammar) afterDir(s string, match func(rest string) bool) bool {
	if len(g.dirs) > 0 {
		return slices.ContainsFunc(g.dirs, func(dir string) bool {
			rest, ok := strings.CutPrefix(s, strings.TrimSuffix(dir, "/")+"/")
			return ok && match(rest)
		})
	}
	if match(s) {
		return true
	}
	dir, rest, ok := strings.Cut(s, "/")
	first, _ := utf8.DecodeRuneInString(dir)
	return ok && isWordRune(first) &&
		!strings.ContainsFunc(dir, func(r rune) bool { return !isWordRune(r) && r != '.' && r != '-' }) && match(rest)
}

// isSummary recognises a release or a bundle, whose message may name many phases.
func (g Grammar) isSummary(subject string) bool {
	if rest, ok := strings.CutPrefix(subject, "v"); ok {
		if version, _, ok := strings.Cut(rest, ":"); ok && strings.Count(version, ".") == 2 && isNumber(version) {
			return true
		}
	}
	return hasAnyPrefix(subject, g.bundles)
}

// isBookkeeping recognises subjects that name phases without shipping them.
func (g Grammar) isBookkeeping(subject string) bool {
	head, rest, hasColon := strings.Cut(subject, ":")
	before, snapshot := strings.CutSuffix(strings.TrimSpace(head), "snapshot")
	last, _ := utf8.DecodeLastRuneInString(before)
	return hasAnyPrefix(subject, g.bookkeeping) || hasColon && snapshot && !isWordRune(last) ||
		isDatedArchive(subject) || isDatedArchive(strings.TrimSpace(rest))
}

func isDatedArchive(s string) bool {
	rest, ok := cutName(s, "archive")
	if !ok {
		rest, ok = cutName(s, "rollup")
	}
	return ok && span(rest, isDigit) == len("20060102")
}

// inProgress reports whether the text after a match opens with a progress marker.
func (g Grammar) inProgress(after string) bool {
	rest, ok := cutSpace(after)
	return ok && startsWithWord(rest, g.markers...)
}

// isRevertSubject recognises what git and Conventional Commits write for a revert.
func isRevertSubject(subject string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(subject), "revert")
	return ok && hasAnyPrefix(rest, []string{" ", ":", "(", "!"})
}

// isBookkeepingFile recognises files whose change alone is no work.
func isBookkeepingFile(path string) bool {
	path = strings.ToLower(path)
	switch lastSegment(path) {
	case "version", "version.txt", "pyproject.toml", "__init__.py", "changelog.md", "dos.state.yaml",
		"dos.findings.md", "findings-followup-queue.md", "execution-state.yaml", "plans.yaml":
		return true
	}
	return strings.HasPrefix(path, "docs/releases/")
}
