package audit

import (
	"path"
	"slices"
	"strings"
)

// class is a set of kinds of file.
type class uint8

const (
	source class = 1 << iota
	prose
	media
	data
	test
	ci
	// testSupport and setup are reported under no name of their own; they only answer claims about tests.
	testSupport
	setup
)

func baseName(file string) string { return file[strings.LastIndexByte(file, '/')+1:] }

func suffixOf(file string) string { return strings.TrimPrefix(path.Ext(file), ".") }

func isDependencyList(name string) bool {
	suffix := suffixOf(name)
	return (strings.Contains(name, "requirements") || strings.HasPrefix(name, "constraints")) && (suffix == "txt" || suffix == "in")
}

func isProseName(file string) bool {
	return proseSuffixes.has(suffixOf(file)) && !isDependencyList(baseName(file))
}

// classify sorts a path. A suffixless LICENSE is prose, unless the subject is about it.
func classify(file string, s subject) class {
	lower := strings.ToLower(file)
	name := baseName(lower)
	suffix := suffixOf(name)
	var c class
	switch {
	case proseNames.has(name) && !slices.Contains(s.words, name):
		c = prose
	case sourceSuffixes.has(suffix) || name == "skill.md" || name == "cmakelists.txt" || !strings.Contains(strings.TrimPrefix(name, "."), "."):
		c = source
	case isProseName(lower):
		c = prose
	case mediaSuffixes.has(suffix):
		c = media
	default:
		c = data
	}
	if isTestPath(file, lower) {
		c |= test
	}
	if ciPaths.has(lower) || strings.HasPrefix(lower, ".github/workflows/") && (suffix == "yml" || suffix == "yaml") {
		c |= ci
	}
	if c&data != 0 || c&source != 0 && (strings.HasPrefix(name, ".") || buildNames.has(name) || strings.Contains(name, ".conf") ||
		hasAnySuffix(name, ".sh", ".cmake", ".mk", "cmakelists.txt")) {
		c |= setup
	}
	if c&(prose|ci) == 0 && (strings.Contains(lower, "e2e") || strings.Contains(lower, "testing/") || testSupportWords.hasAny(wordsOf(lower))) {
		c |= testSupport
	}
	return c
}

func isTestPath(file, lower string) bool {
	for dir := range strings.SplitSeq(path.Dir(lower), "/") {
		if testDirs.has(dir) {
			return true
		}
	}
	stem := strings.TrimSuffix(baseName(file), path.Ext(file))
	lowerStem := strings.ToLower(stem)
	return strings.HasPrefix(lowerStem, "test_") || hasAnySuffix(stem, "Test", "Tests") || lowerStem == "tests" ||
		hasAnySuffix(lowerStem, "_test", ".test", ".spec", "_spec")
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// diff is a commit's files with their classes.
type diff struct {
	files   []File
	classes []class
	any     class
}

func newDiff(files []File, s subject) diff {
	d := diff{files: files, classes: make([]class, len(files))}
	for i, file := range files {
		if d.classes[i] = classify(file.Path, s); file.changesInlineTests() {
			d.classes[i] |= test
		}
		d.any |= d.classes[i]
	}
	return d
}

func (d diff) touches(c class) bool { return d.any&c != 0 }

func (d diff) paths(c class) []string {
	paths := []string{}
	for i, file := range d.files {
		if d.classes[i]&c != 0 {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
