package memory

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dosd/internal/git"
	"dosd/internal/gittest"
	"dosd/internal/workspace"
	"dosd/kernel/recall"
)

func open(t *testing.T, dir string) (*git.Repo, workspace.Workspace) {
	t.Helper()
	ws, err := workspace.Find(dir)
	must(t, err)
	if ws.GitDir == "" {
		return nil, ws
	}
	repo := git.Open(ws.GitDir, ws.WorkTree())
	t.Cleanup(repo.Close)
	return repo, ws
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// expectation is a memory's text, its verdict, and a part of the evidence for it.
type expectation struct {
	text     string
	verdict  recall.Verdict
	evidence string
}

func expect(t *testing.T, dir string, cases []expectation) {
	t.Helper()
	repo, ws := open(t, dir)
	path := filepath.Join(t.TempDir(), "m.md")
	for _, tc := range cases {
		got, err := Recall(t.Context(), repo, ws, write(t, path, tc.text), "")
		must(t, err)
		encoded, err := json.Marshal(got)
		must(t, err)
		if got.Verdict != tc.verdict || !strings.Contains(string(encoded), tc.evidence) {
			t.Errorf("%q: want %s with %q, got %s", tc.text, tc.verdict, tc.evidence, encoded)
		}
	}
}

func TestPathsAndCode(t *testing.T) {
	r := gittest.New(t)
	r.Commit("start", map[string]string{
		".gitignore": "dist/\n*.log\n", "pkg/old/x.go": "", "lib/adapters/node.js": "", "staged.rs": "", "pkg/unstaged.c": "",
		"pkg/web/server.go": "func Legacy() {}\n", "pkg/a/util.go": "", "pkg/b/util.go": "", "src/gone.py": "",
	})
	r.Git("rm", "-rq", "pkg/old", "lib")
	removal := r.Commit("rework", map[string]string{"pkg/web/server.go": "import \"net/http\"\n// Retry is gone.\nfunc Serve() { log(\"no --tls here\") }\n"})
	r.Git("rm", "-q", "staged.rs")
	must(t, os.Remove(filepath.Join(r.Dir, "pkg/unstaged.c")))
	r.Write("pkg/new.kt", "")
	r.Write("run.log", "")
	expect(t, r.Dir, []expectation{
		{"Created src/gone.py.", recall.Fresh, "src/gone.py exists"},
		{"Added new.kt.", recall.Fresh, "pkg/new.kt exists"},
		{"Added " + r.Dir + "/src/gone.py.", recall.Fresh, `"source":"stat"`},
		{"Created pkg/old/x.go.", recall.Stale, removal[:12]},
		{"The code lives in `old/`.", recall.Stale, removal[:12]},
		{"Added staged.rs.", recall.Stale, "uncommitted"},
		{"Added pkg/unstaged.c.", recall.Stale, "uncommitted"},
		{"Wrote docs/never.md.", recall.Stale, "does not exist"},
		{"Wrote elsewhere/never.md.", recall.Unverifiable, "neither"},
		{"Built dist/app.js.", recall.Unverifiable, "git ignores it"},
		{"Added node.js support.", recall.Unverifiable, `"claims":[]`},
		{"See pkg/old/x.go.", recall.Unverifiable, "only mentions, pkg/old/x.go was moved or deleted"},
		{"pkg/old/x.go was removed.", recall.Fresh, `"source":"git"`},
		{"pkg/never.go was removed.", recall.Unverifiable, "neither"},
		{"src/gone.py was removed.", recall.Stale, "is gone, but src/gone.py exists"},
		{"util.go was removed.", recall.Unverifiable, "another file"},
		{"Deleted ./run.log.", recall.Unverifiable, "generated again"},
		{"server.go imports `net/http`.", recall.Fresh, "pkg/web/server.go:1"},
		{"server.go no longer imports `net/http`.", recall.Stale, "pkg/web/server.go:1"},
		{"server.go defines `Retry`.", recall.Stale, "only in a comment"},
		{"Removed `Retry` from server.go.", recall.Fresh, "only in a comment"},
		{"Removed `--tls` from server.go.", recall.Unverifiable, "only in a string"},
		{"Look at `Legacy()` in server.go.", recall.Stale, removal[:12]},
		{"Look at `Routing` in server.go.", recall.Unverifiable, "does not clearly say"},
		{"Removed `Retry` from util.go.", recall.Unverifiable, "could be pkg/a/util.go or pkg/b/util.go"},
		{"Removed `Retry` from pkg/old/x.go.", recall.Fresh, removal[:12]},
		{"Removed `Retry` from `pkg/web`.", recall.Unverifiable, "not a regular file"},
		{"It has `--tls`.", recall.Unverifiable, "no file"},
		{"---\nmetadata:\n  type: feedback\n---\nWrote docs/never.md.", recall.Unverifiable, "preference"},
	})
	expect(t, filepath.Join(r.Dir, "pkg/a"), []expectation{{"Removed `Retry` from util.go.", recall.Fresh, "not in pkg/a/util.go"}})
}

func TestNothingOutsideTheWorkspaceIsExamined(t *testing.T) {
	r := gittest.New(t)
	outside := write(t, filepath.Join(t.TempDir(), "private.py"), "marker = 1\n")
	up, err := filepath.Rel(r.Dir, outside)
	must(t, err)
	must(t, os.Symlink(up, filepath.Join(r.Dir, "link.py")))
	must(t, os.Symlink(filepath.Dir(outside), filepath.Join(r.Dir, "dir")))
	r.Write("sub/keep", "")
	must(t, os.Symlink(outside, filepath.Join(r.Dir, "sub/deep.py")))
	r.Commit("links", nil)
	var cases []expectation
	for _, name := range []string{outside, up, "link.py", "dir/private.py", "deep.py", ".git/config"} {
		cases = append(cases, expectation{"`" + name + "` defines `marker`.", recall.Unverifiable, `"source":"none"`})
	}
	expect(t, r.Dir, cases)
}

func TestCommits(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := gittest.New(t, "--object-format="+format)
		base := r.Commit("base", nil)
		onBranch := func(branch, subject, content string) string {
			r.Git("switch", "-qc", branch, base)
			defer r.Git("switch", "-q", "main")
			return r.Commit(subject, map[string]string{branch: content})
		}
		unmerged := onBranch("unmerged", "Work that never reaches main", "a long line that never reaches main\n")
		picked := onBranch("picked", "wip", "x\n")
		bySubject := onBranch("subject", "Teach the parser about tabs", "y\n")
		byContent := onBranch("content", "wip", "a line long enough to be told apart\n")
		r.Commit("Parser\n\n* Teach the parser about tabs", map[string]string{"content": "a line long enough to be told apart\nmore\n"})
		r.Git("cherry-pick", picked)
		reverted := r.Commit("bad", map[string]string{"bad": "1"})
		r.Git("revert", "--no-edit", "HEAD")
		relanded := r.Commit("good", map[string]string{"good": "1"})
		r.Git("revert", "--no-edit", "HEAD")
		r.Git("revert", "--no-edit", "HEAD")
		r.Git("branch", "abc1234", unmerged)
		expect(t, r.Dir, []expectation{
			{"Fixed in " + base, recall.Fresh, "ancestor of HEAD"},
			{"Fixed in " + relanded[:24], recall.Fresh, "ancestor of HEAD"},
			{"Fixed in " + picked, recall.Fresh, "another id"},
			{"Fixed in " + unmerged, recall.Stale, "not an ancestor"},
			{"See " + unmerged, recall.Unverifiable, "not an ancestor"},
			{"Fixed in " + reverted, recall.Stale, "reverted by"},
			{"Fixed in " + bySubject, recall.Unverifiable, "squashed"},
			{"Fixed in " + byContent, recall.Unverifiable, "squashed"},
			{"Fixed in abc1234", recall.Unverifiable, "not a commit"},
		})
		shallow := t.TempDir()
		r.Git("clone", "-q", "--depth=1", "--no-single-branch", "file://"+r.Dir, shallow)
		expect(t, shallow, []expectation{{"Fixed in " + unmerged, recall.Unverifiable, "shallow"}})
		r.Git("switch", "-q", "unmerged")
		expect(t, r.Dir, []expectation{{"Fixed in " + relanded, recall.Unverifiable, "is on main"}})
	}
}

func TestAPartialCloneLeavesOldContentUnknown(t *testing.T) {
	r := gittest.New(t)
	r.Commit("start", map[string]string{"a.go": "func Old() {}\n"})
	r.Git("switch", "-qc", "side")
	side := r.Commit("side", map[string]string{"a.go": "func Side() {}\n"})
	r.Git("switch", "-q", "main")
	r.Commit("rework", map[string]string{"a.go": "func New() {}\n"})
	r.Git("config", "uploadpack.allowFilter", "true")
	partial := t.TempDir()
	r.Git("clone", "-q", "--filter=blob:none", "file://"+r.Dir, partial)
	expect(t, partial, []expectation{
		{"Fixed in " + side, recall.Unverifiable, "history cannot be searched"},
		{"Look at `Old` in a.go", recall.Unverifiable, "history cannot be searched"},
	})
}

func TestUnusualWorkspaces(t *testing.T) {
	plain := t.TempDir()
	write(t, filepath.Join(plain, "app/main.py"), "import os\n")
	r := gittest.New(t)
	r.Write("app/main.py", "import os\n")
	for _, dir := range []string{plain, r.Dir} {
		expect(t, dir, []expectation{
			{"main.py has `import os`. Fixed in abc1234.", recall.Fresh, "app/main.py:1"},
			{"Added app/other.py.", recall.Stale, "does not exist"},
		})
	}
	id := r.Commit("start", map[string]string{"lib/a.py": ""})
	r.Git("sparse-checkout", "set", "app")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+id+",app/vendor")
	expect(t, r.Dir, []expectation{{"Added lib/a.py and app/vendor/b.py.", recall.Unverifiable, "left out"}})
	r.Write("app/vendor/c.py", "")
	expect(t, r.Dir, []expectation{{"Removed app/vendor/c.py.", recall.Stale, "exists"}})
	bare := t.TempDir()
	r.Git("clone", "-q", "--bare", r.Dir, bare)
	expect(t, bare, []expectation{{"Added src/a.py. Fixed in " + id, recall.Fresh, "bare repository"}})
}

func TestVerifyAll(t *testing.T) {
	r := gittest.New(t)
	r.Commit("start", map[string]string{
		"src/a.py": "", "notes/MEMORY.md": "Wrote src/b.py", "notes/._a.md": "\x00", "notes/x.txt": "Wrote src/b.py",
		"notes/a.md": "Wrote src/a.py", "notes/b.md": "\x00", "notes/c.md": "---\nname: titled\n---\nWrote src/b.py",
	})
	repo, ws := open(t, r.Dir)
	results, err := VerifyAll(t.Context(), repo, ws, "notes")
	must(t, err)
	var got []string
	for _, result := range results {
		got = append(got, result.Memory+" "+string(result.Verdict))
	}
	if want := "titled RECALL_STALE, b RECALL_UNVERIFIABLE, a RECALL_FRESH"; strings.Join(got, ", ") != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	if results[0].Culprit.Claim.Raw != "src/b.py" || results[0].Interpretation == "" || !strings.Contains(results[1].Reason, "UTF-8") {
		t.Errorf("got %+v", results)
	}
	if none, err := VerifyAll(t.Context(), repo, ws, "src"); none == nil || len(none) > 0 || err != nil {
		t.Errorf("an empty store gives %v, %v", none, err)
	}
	for _, name := range []string{"a", "a.md", "notes/a.md"} {
		if result, err := Recall(t.Context(), repo, ws, name, "notes"); err != nil || result.Verdict != recall.Fresh {
			t.Errorf("%s: %+v, %v", name, result, err)
		}
	}
	for name, store := range map[string]string{"a": "nowhere", "missing": "notes"} {
		if _, err := Recall(t.Context(), repo, ws, name, store); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s in %s: %v", name, store, err)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := VerifyAll(cancelled, repo, ws, "notes"); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if status := r.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("recall wrote %s", status)
	}
}
