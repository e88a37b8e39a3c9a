package memory

import (
	"path/filepath"
	"strings"
	"testing"

	"dosd/internal/gittest"
	"dosd/kernel/recall"
)

func TestSlug(t *testing.T) {
	for dir, want := range map[string]string{
		"/home/me/shop":           "-home-me-shop",
		"/home/me/.x/My_app v2.0": "-home-me--x-My-app-v2-0",
		"/a/文档/😀":                 "-a------",
		"/cafe\u0301":             "-caf-",
		// The suffix is JavaScript's Math.abs of the 31-multiplier string hash, in base 36.
		"/" + strings.Repeat("a", 250): "-" + strings.Repeat("a", 199) + "-feo44x",
	} {
		if got := slug(dir); got != want {
			t.Errorf("slug(%q) = %q, want %q", dir, got, want)
		}
	}
}

func TestDefaultStore(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	r := gittest.New(t)
	r.Commit("start", map[string]string{"src/a.go": ""})
	linked := filepath.Join(t.TempDir(), "linked")
	r.Git("worktree", "add", "-q", linked)
	finds := func(dir, store, name string) {
		t.Helper()
		write(t, filepath.Join(store, name+".md"), "Created "+r.Dir+"/src/a.go")
		repo, ws := open(t, dir)
		if got, err := Recall(t.Context(), repo, ws, name, ""); err != nil || got.Verdict != recall.Fresh {
			t.Errorf("%s from %s: %+v, %v", name, dir, got, err)
		}
	}
	for _, dir := range []string{r.Dir, r.Dir + "/src", linked, linked + "/src"} {
		finds(dir, filepath.Join(home, ".claude/projects", slug(r.Dir), "memory"), "usual")
	}
	t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(home, "config"))
	finds(r.Dir, filepath.Join(home, "config/projects", slug(r.Dir), "memory"), "moved")
	write(t, filepath.Join(home, "config/settings.json"), `{"autoMemoryDirectory": "~/mine"}`)
	finds(r.Dir, filepath.Join(home, "mine"), "user")
	r.Write(".claude/settings.local.json", `{"autoMemoryDirectory": "~/local"}`)
	finds(r.Dir, filepath.Join(home, "local"), "local")
}
