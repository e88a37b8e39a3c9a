package verify

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// PlanDoc is a plan document, reduced to what verdicts need.
type PlanDoc struct {
	Path string
	// ID is the value of its "id:" line, in lower case.
	ID       string
	retired  bool
	sections []section
}

// section is a heading and the files named beneath it, subsections included.
type section struct {
	heading string
	files   []string
}

// ParsePlanDoc reads the Markdown text of the plan document at file.
func ParsePlanDoc(file, text string) PlanDoc {
	doc := PlanDoc{Path: file}
	var open [7]int // by heading level, one more than the index of the section being read
	fenced := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		value = strings.Trim(fold(value), `"'`)
		switch level := span(line, func(c byte) bool { return c == '#' }); {
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case key == "id" && doc.ID == "":
			doc.ID = strings.Clone(value)
		case key == "classification":
			doc.retired = startsWithWord(value, "tombed", "tombstone", "retired", "superseded", "archived")
		case !fenced && level > 0 && level < len(open):
			doc.sections = append(doc.sections, section{heading: strings.Clone(fold(line[level:]))})
			clear(open[level:])
			open[level] = len(doc.sections)
		}
		files := filesNamed(line)
		for _, at := range open {
			if at > 0 {
				doc.sections[at-1].files = append(doc.sections[at-1].files, files...)
			}
		}
	}
	return doc
}

// filesNamed returns the words of line that have a directory and a suffix, URLs aside.
func filesNamed(line string) []string {
	var files []string
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("./-", r) }) {
		word = strings.TrimRight(word, ".")
		if suffix := path.Ext(word); strings.IndexByte(word, '/') > 0 && len(suffix) > 1 && isLetter(suffix[1]) {
			files = append(files, strings.Clone(strings.TrimPrefix(path.Clean("/"+word), "/")))
		}
	}
	return files
}

// documentOf returns the plan's document; a retired one loses a tie.
func (q *query) documentOf(docs []PlanDoc) (doc PlanDoc, found bool) {
	for _, candidate := range docs {
		if candidate.ID == q.plan && (!found || doc.retired && !candidate.retired) {
			doc, found = candidate, true
		}
	}
	return doc, found
}

// filesOf returns the files that the phase's section of doc names.
func (q *query) filesOf(doc PlanDoc) []string {
	for _, s := range doc.sections {
		if slices.ContainsFunc(q.spellings, func(phase spelling) bool { return hasWords(s.heading, phase.text) }) {
			return s.files
		}
	}
	return nil
}

// planNumber returns the 41 of "docs/41_cart-plan.md", or "".
func planNumber(file string) string {
	name := lastSegment(file)
	digits := span(name, isDigit)
	if rest := name[digits:]; !strings.HasPrefix(rest, "_") && !strings.HasPrefix(rest, "-") || isDate(name) {
		return ""
	}
	return name[:digits]
}

// isDate recognises a name that opens 2006-01-02, whose year is no plan number.
func isDate(name string) bool {
	parts := strings.SplitN(name, "-", 3)
	return len(parts) == 3 && len(parts[0]) == 4 && len(parts[1]) == 2 && isNumber(parts[1]) && span(parts[2], isDigit) == 2
}

func byNumber(planFiles []string) map[string][]string {
	numbered := map[string][]string{}
	for _, file := range planFiles {
		if number := planNumber(file); number != "" {
			numbered[number] = append(numbered[number], file)
		}
	}
	return numbered
}

func describeSharedNumber(number string, files []string) string {
	return fmt.Sprintf("plan number %s is used by %d plan files: %q", number, len(files), files)
}

// SharedPlanNumbers describes each number that heads more than one plan file.
func SharedPlanNumbers(planFiles []string) []string {
	var findings []string
	numbered := byNumber(planFiles)
	for _, number := range slices.Sorted(maps.Keys(numbered)) {
		if files := numbered[number]; len(files) > 1 {
			findings = append(findings, describeSharedNumber(number, files))
		}
	}
	return findings
}
