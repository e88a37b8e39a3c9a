package hooks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dosd/client"
	"dosd/internal/salvage"
	"dosd/test/world"
)

// restore returns what became of each of a run's salvaged files.
func (s *scene) restore(run string, wantExit int) map[string]string {
	s.T.Helper()
	details := map[string]string{}
	for _, file := range world.JSON[client.Resumption](s.World, wantExit, "resume", "--run-id", run, "--restore").Restored {
		details[file.Path] = file.Detail
	}
	return details
}

func TestADeadRunsWorkIsAnnouncedBriefedAndRestored(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		s.Repo.Commit("Ignore", map[string]string{".gitignore": ".env\n"})
		a := s.start(d)
		a.commit("done.txt", "done\n")
		a.write(pay, "changed\n")
		a.write(".env", "secret\n")
		a.shell("rm " + page + "; echo new > new.sh; chmod +x new.sh")
		a.kill()
		s.awaitHeld()
		s.Repo.Git("reset", "--hard")
		s.Repo.Git("clean", "-fdx")
		s.Repo.Commit("Meanwhile", map[string]string{"other.txt": "x\n"})

		run := a.runID()
		s.start(claude).wasTold("Run "+run, pay, "new.sh")
		s.start(claude).wasTold()
		s.wantText(s.Dos(0, "resume", "--run-id", run), "Change", "done.txt", "Meanwhile", "resume "+a.session)
		s.wantFile(pay, "package api\n")
		s.restore(run, 0)
		s.wantFile(pay, "changed\n")
		s.wantFile(page, "")
		s.wantFile(".env", "")
		if info, err := os.Stat(s.path("new.sh")); err != nil || info.Mode()&0o100 == 0 {
			s.T.Errorf("new.sh came back as %v, %v", info, err)
		}
		s.wantText(s.restore(run, 0)[pay], "already in place")
	})
}

func TestARestoreNeverOverwritesNewerWork(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	for _, name := range []string{pay, page, "new.txt", "README.md", "free.txt"} {
		a.write(name, "salvaged\n")
	}
	a.kill()
	s.awaitHeld()
	s.Repo.Git("stash", "-u")
	s.Repo.Commit("Newer", map[string]string{pay: "committed\n"})
	s.Repo.Write(page, "edited\n")
	s.Repo.Write("new.txt", "created\n")
	s.start(codex).askWrite("README.md").allowed()

	details := s.restore(a.runID(), 1)
	s.wantText(details[pay], "a newer version has been committed", "the saved copy is")
	s.wantText(details[page], "newer uncommitted changes")
	s.wantText(details["README.md"], "holds it")
	for name, want := range map[string]string{pay: "committed\n", page: "edited\n", "new.txt": "created\n", "README.md": "shop\n", "free.txt": "salvaged\n"} {
		s.wantFile(name, want)
	}
}

func TestAFileThatCannotBeSavedStaysWithItsLiveHolder(t *testing.T) {
	s := newScene(t, instantHandover)
	a, b := s.start(claude), s.start(codex)
	a.write(pay, "one\n")
	a.stops("")
	obstacle := filepath.Join(s.StateDir, "salvage")
	s.must(os.WriteFile(obstacle, nil, 0o600))
	b.askWrite(pay).denied("its changes could not be saved")
	b.askWrite(pay).denied("its changes could not be saved")
	if brief := s.Dos(0, "resume", "--run-id", a.runID()); strings.Count(brief, "could not be salvaged") != 1 {
		t.Errorf("want the failure once in:\n%s", brief)
	}
	s.must(os.Remove(obstacle))
	b.write(pay, "two\n")
	if brief := s.Dos(0, "resume", "--run-id", a.runID()); strings.Contains(brief, "could not be salvaged") {
		t.Errorf("the failure is still in:\n%s", brief)
	}
}

func TestADeadRunsOversizedFileIsFreedAndReported(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	a.write("big.dat", "")
	s.must(os.Truncate(s.path("big.dat"), salvage.MaxFileBytes+1))
	a.kill()
	s.awaitHeld()
	s.wantText(s.events("salvage.failed"), "big.dat", "larger than the limit")
	s.wantText(s.Dos(0, "resume", "--run-id", a.runID()), "larger than the limit")
}

func TestSalvageExpires(t *testing.T) {
	s := newScene(t, "DOSD_RETENTION=1ns")
	a := s.start(claude)
	a.write(pay, "one\n")
	copies := func() int {
		entries, _ := os.ReadDir(filepath.Join(s.StateDir, "salvage"))
		return len(entries)
	}
	a.end("exit")
	s.awaitHeld()
	if copies() != 1 {
		t.Fatalf("%d copies were saved", copies())
	}
	s.Dos(0, "daemon", "stop")
	s.daemon = s.Client()
	s.Eventually("the copy is swept", func() bool { return copies() == 0 })
}
