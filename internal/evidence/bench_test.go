package evidence

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"dosd/internal/git"
	"dosd/internal/gittest"
	"dosd/internal/workspace"
	"dosd/kernel/audit"
)

func runGit(t testing.TB, dir string, input []byte, args ...string) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(input)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, gittest.Env...)
	if _, err := cmd.Output(); err != nil {
		t.Fatalf("git %q: %v", args, err)
	}
}

// longHistory makes commits that each edit one of 400 files. Commit i stamps
// phase P<i/100> of plan PLAN<i%100> if i is even, and claims a fix if it is odd.
func longHistory(t testing.TB, commits int) workspace.Workspace {
	repo := gittest.New(t)
	var stream bytes.Buffer
	for i := range commits {
		message := fmt.Sprintf("PLAN%d: P%d persist basket %d\n\nBaskets were lost on restart.\n", i%100, i/100, i)
		if i%2 == 1 {
			message = fmt.Sprintf("fix: round total %d down\n", i)
		}
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter test <test@example.invalid> %d +0000\ndata %d\n%s", 1600000000+i, len(message), message)
		fmt.Fprintf(&stream, "M 644 inline pkg%d/file%d.go\ndata <<END\npackage shop // %d\nEND\n", i%20, i/20%20, i)
	}
	runGit(t, repo.Dir, stream.Bytes(), "fast-import", "--quiet")
	repo.Git("reset", "-q", "--hard")
	return must(workspace.Find(repo.Dir))
}

func BenchmarkHistory(b *testing.B) {
	for _, commits := range []int{200, 100_000} {
		b.Run(fmt.Sprint(commits), func(b *testing.B) { benchmarkHistory(b, longHistory(b, commits), commits) })
	}
}

func benchmarkHistory(b *testing.B, ws workspace.Workspace, commits int) {
	run := func(name string, step func(i int)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				step(i)
			}
		})
	}
	cold := func(name string, step func(*Service)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pool := &git.Pool{}
				service := New(pool)
				step(service)
				b.StopTimer()
				pool.Close()
				b.StartTimer()
			}
		})
	}
	verify := func(s *Service, plan, phase string, want bool) {
		if got := must(s.Verify(b.Context(), ws, plan, phase)); got.Shipped != want {
			b.Fatalf("got %+v", got)
		}
	}
	span := fmt.Sprintf("HEAD~%d..HEAD", min(500, commits-1))
	run("git-log-grep", func(int) { runGit(b, ws.Root, nil, "log", "--grep=absent") })
	cold("first-miss", func(s *Service) { verify(s, "PLAN2", "P9999", false) })
	cold("first-hit", func(s *Service) { verify(s, "PLAN2", "P1", true) })
	run("git-log-numstat", func(int) { runGit(b, ws.Root, nil, "log", "--numstat", span) })
	cold("audit-range", func(s *Service) { must(s.Audit(b.Context(), ws, span, audit.Options{}, nil)) })

	warm := newService(b)
	before := heapInUse()
	verify(warm, "PLAN2", "P1", true)
	b.Logf("index: %d KiB on the heap, %d KiB as counted", (heapInUse()-before)>>10, warm.indexes.total>>10)
	run("warm-new-hit", func(i int) { verify(warm, fmt.Sprint("PLAN", 2*i%100), fmt.Sprint("P", 2*i%commits/100), true) })
	run("warm-new-miss", func(i int) { verify(warm, fmt.Sprint("PLAN", (2*i+1)%100), fmt.Sprint("P", i/50), false) })
	must(warm.Audit(b.Context(), ws, "HEAD", audit.Options{}, nil))
	run("warm-audit", func(int) { must(warm.Audit(b.Context(), ws, "HEAD", audit.Options{}, nil)) })
	b.Run("after-commit", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			runGit(b, ws.Root, nil, "-c", "gc.auto=0", "commit", "-q", "--allow-empty", "-m", "more")
			b.StartTimer()
			verify(warm, "PLAN2", "P1", true)
		}
	})
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
