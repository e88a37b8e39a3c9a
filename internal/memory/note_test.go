package memory

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestMemoriesAsPeopleSaveThem(t *testing.T) {
	const clean = "---\nname: deploy\nmetadata:\n  type: project\n---\nBody.\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for form, text := range map[string]string{
		"clean":            clean,
		"BOM":              "\ufeff" + clean,
		"UTF-16":           utf16,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"trailing spaces":  strings.ReplaceAll(clean, "\n", " \n"),
		"leading blank":    "\n" + clean,
		"tab":              strings.Replace(clean, "  type", "\ttype", 1),
		"top-level type":   "---\nname: \"deploy\"\ntype: Project # why\n...\nBody.",
		"flow mapping":     "---\nname: deploy\nmetadata: {type: project}\n---\nBody.",
		"free description": "---\nname: deploy\ndescription: `a`: b: [c\n  more: \"\ntype: project\n---\nBody.",
	} {
		got, err := readNote(write(t, filepath.Join(t.TempDir(), "m.md"), text))
		if want := (note{name: "deploy", kind: "project", body: "Body."}); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
}

func TestTitlesAndRulesAreNotErrors(t *testing.T) {
	if got, err := parseNote("---\nname: Deploy: the hard way\n---\n"); err != nil || got.name != "Deploy: the hard way" {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, text := range []string{"---\nCreated a/b.go.", "---\nCreated a/b.go.\n---\nMore."} {
		if got, err := parseNote(text); err != nil || !strings.Contains(got.body, "a/b.go") {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"a\x00b":                         "UTF-8",
		"---\ntype: user\nBody.":         "never closed",
		"---\nname: a\ntype: [a]\n---\n": "line 3",
		strings.Repeat("a", maxNote+1):   "the limit is",
	} {
		if _, err := readNote(write(t, filepath.Join(t.TempDir(), "m.md"), text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.30q: got %v, want %q", text, err, cause)
		}
	}
}

func FuzzParseNote(f *testing.F) {
	f.Add("---\r\nname: a\r\nmetadata:\r\n\ttype: b\r\n---\r\nc")
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := parseNote(text); err == nil && (strings.ContainsAny(n.body, "\r\x00") || len(n.body) > len(text)) {
			t.Fatalf("body %q", n.body)
		}
	})
}
