package audit

import (
	"slices"
	"strings"
)

func (f File) isRead() bool { return f.Before.Read && f.After.Read }

func (f File) isRust() bool { return strings.HasSuffix(f.Path, ".rs") }

func (f File) hasTypeSpecs() bool { return hasAnySuffix(f.Path, ".ex", ".erl") }

// inlineTests returns the part of a Rust file from its first test on.
func inlineTests(text string) string {
	start := len(text)
	for _, marker := range []string{"#[test]", "::test]", "::test("} {
		if at := strings.Index(text[:start], marker); at >= 0 {
			start = at
		}
	}
	return text[start:]
}

func (f File) changesInlineTests() bool {
	return f.isRust() && f.isRead() && inlineTests(f.Before.Text) != inlineTests(f.After.Text)
}

// testSize measures test code. Binary content has no size.
type testSize struct{ lines, checks int }

func (t *testSize) add(text string) {
	if strings.ContainsRune(text, 0) {
		return
	}
	for line := range strings.Lines(strings.ToLower(text)) {
		t.lines++
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "# ") && isCheck(line) {
			t.checks++
		}
	}
}

// isCheck recognises an assertion, a table's row or the start of a test, in the common frameworks.
func isCheck(line string) bool {
	return slices.ContainsFunc([]string{
		"assert", "expect", "check", "should", "must", "refute", "verify", "require.", "t.error", "t.fatal", "raises",
		"func test", "def test", "test(", "#[test]", "@test", "it(", "it '", `it "`, "want", "},",
	}, func(marker string) bool { return strings.Contains(line, marker) })
}

// testLinesLost is how many more lines the commit's tests lose than they gain.
// Tests that visibly keep all their checks have lost nothing.
func (d diff) testLinesLost() int {
	var before, after testSize
	for i, file := range d.files {
		switch {
		case d.classes[i]&test == 0 || !file.isRead():
		case isTestPath(file.Path, strings.ToLower(file.Path)):
			before.add(file.Before.Text)
			after.add(file.After.Text)
		default:
			before.add(inlineTests(file.Before.Text))
			after.add(inlineTests(file.After.Text))
		}
	}
	if before.checks > 0 && after.checks >= before.checks {
		return 0
	}
	return before.lines - after.lines
}

// changedLines returns, in lower case and no order, the lines that only one side of the file has.
func (f File) changedLines() (removed, added string) {
	surplus := map[string]int{}
	for line := range strings.Lines(f.Before.Text) {
		surplus[strings.TrimRight(line, "\r\n")]--
	}
	for line := range strings.Lines(f.After.Text) {
		surplus[strings.TrimRight(line, "\r\n")]++
	}
	var gone, fresh strings.Builder
	for line, count := range surplus {
		if count < 0 {
			gone.WriteString(line + "\n")
		} else if count > 0 {
			fresh.WriteString(line + "\n")
		}
	}
	return strings.ToLower(gone.String()), strings.ToLower(fresh.String())
}
