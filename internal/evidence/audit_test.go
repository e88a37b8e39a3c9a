package evidence

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"dosd/internal/git"
	"dosd/kernel/audit"
)

func TestAuditRefs(t *testing.T) {
	f := newFixture(t, "--object-format=sha256")
	if _, err := f.service.Audit(t.Context(), f.ws, "", audit.Options{}, nil); !errors.Is(err, git.ErrUnknownRef) {
		t.Errorf("before the first commit: %v", err)
	}
	f.work("add the shop")
	f.Git("switch", "-qc", "side")
	odd := []string{"#a\nb.go", ":café \"1\".go"}
	f.Commit("fix names", map[string]string{odd[0]: "1", odd[1]: "2"})
	f.Git("switch", "-q", "main")
	f.work("add coupons")
	for ref, want := range map[string]int{"main..side": 1, "main...side": 2, "side..": 1, "main..main": 0, "": 1} {
		if got := f.audit(ref); got == nil || len(got) != want {
			t.Errorf("%q: got %+v, want %d commits", ref, got, want)
		}
	}
	for _, ref := range []string{"nope", "nope..HEAD", "HEAD..nope", "..", "--all", "--output=x..HEAD", "HEAD\nHEAD", "HEAD^{tree}"} {
		if _, err := f.service.Audit(t.Context(), f.ws, ref, audit.Options{}, nil); !errors.Is(err, git.ErrUnknownRef) {
			t.Errorf("%q: %v", ref, err)
		}
	}
	f.Git("merge", "-q", "-m", "fix names", "side")
	if got := f.audit("HEAD")[0]; !slices.Equal(got.SourceFiles, odd) || got.Verdict != audit.OK {
		t.Errorf("got %+v", got)
	}
	if text := string(must(json.Marshal(append(f.audit("HEAD"), audit.Unreadable("x"))))); strings.Contains(text, "null") {
		t.Errorf("null in %s", text)
	}
}

func TestAuditLongRange(t *testing.T) {
	var done []int
	results := must(newService(t).Audit(t.Context(), longHistory(t, 701), "HEAD~700..HEAD", audit.Options{}, func(n, total int) {
		if done = append(done, n); total < n || total > 700 {
			t.Errorf("total %d", total)
		}
	}))
	if sweep := audit.Summarize(results); sweep.Commits != 700 || sweep.Witnessed != 350 || len(done) < 2 || !slices.IsSorted(done) || done[len(done)-1] != 700 {
		t.Errorf("got %+v after %v", sweep, done)
	}
}

func TestAuditOptionsAreNotCachedAcross(t *testing.T) {
	f := newFixture(t)
	f.Commit("fix: round totals down", map[string]string{"README.md": "x"})
	lenient := must(f.service.Audit(t.Context(), f.ws, "HEAD", audit.Options{DocsOK: true}, nil))
	if sweep := audit.Summarize(append(lenient, f.audit("HEAD")...)); sweep.DriftRate != 0.5 || len(sweep.UnwitnessedSHAs) != 1 {
		t.Errorf("got %+v", sweep)
	}
}

func TestAuditInPartialClone(t *testing.T) {
	origin := newFixture(t)
	origin.Git("config", "uploadpack.allowFilter", "true")
	origin.Commit("start", map[string]string{"README.md": "Use a cart.\n"})
	origin.Commit("Fix the cart blurb wording", map[string]string{"README.md": "Use the cart.\n"})
	f := newFixture(t)
	f.Git("remote", "add", "origin", "file://"+origin.Dir)
	f.Git("fetch", "-q", "--filter=blob:none", "origin")
	if got := f.audit("origin/main")[0]; got.Verdict != audit.OK {
		t.Errorf("got %+v", got)
	}
}
