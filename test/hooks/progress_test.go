package hooks_test

import (
	"os"
	"testing"
	"time"

	"dosd/liveness"
)

func TestRepeatingOneCallEarnsOneNoteAndThenSpins(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.start(d)
		for range 4 {
			a.try("cat missing")
		}
		a.wantVerdict(liveness.Advancing)
		a.try("cat missing")
		a.wasTold("REPEATING")
		a.wantVerdict(liveness.Spinning)
		a.write(pay, "new\n")
		a.wantVerdict(liveness.Advancing)
	})
}

func TestEditsThatGoBackAndForthSpin(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	for range 4 {
		a.write(pay, "this\n")
		a.write(pay, "that\n")
	}
	a.wasTold("back to earlier contents")
	a.wantVerdict(liveness.Spinning)
}

func TestOneCallWithChangingResultsIsNoLoop(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	for range 6 {
		a.shell("echo $$")
	}
	a.wasTold()
	a.wantVerdict(liveness.Advancing)
}

func TestActivityWithoutProgressSpins(t *testing.T) {
	s := newScene(t, "DOSD_SPIN_AFTER=1ns")
	a := s.start(claude)
	a.read()
	a.wantVerdict(liveness.Spinning)
	a.stops("")
	a.wantVerdict(liveness.Idle)
}

func TestStartingBuildingAndWaitingAreNeverStalled(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.newHost().open(d, s.Repo.Dir)
		a.hook("event", object{"hook_event_name": "SessionStart", "source": "startup"})
		a.wantVerdict(liveness.Idle)
		build := a.prompt("Build it.").askShell("make")
		a.wantVerdict(liveness.Advancing)
		build.finish("", 0)
		a.wantVerdict(liveness.Stalled)
		a.stops("")
		a.wantVerdict(liveness.Idle)
	}, "DOSD_STALL_AFTER=1ns")
}

// wantStep names HEAD for a step.
func (a *agent) wantStep(step string, verified bool) {
	a.T.Helper()
	if result := a.try("dos run step " + a.runID() + " " + step); (result.Exit == 0) != verified {
		a.T.Errorf("step %s, want verified %v: %+v", step, verified, result)
	}
}

func TestAStepNeedsACommitOfTheRunsOwn(t *testing.T) {
	s := newScene(t)
	s.must(os.Chtimes(s.path(".git/logs/HEAD"), time.Time{}, time.Unix(1, 0))) // old enough for HEAD to be remembered
	a := s.start(claude)
	a.shell("dos run start --goal Work --step made --step carried --step picked --step theirs --step pulled")
	a.shell(`echo x > "$(echo unseen | cat)" && git add -A && git commit -qm Made`)
	a.wantStep("made", true)

	a.write(pay, "the agent's\n")
	s.Repo.Commit("By the person, with the agent's content", nil)
	a.wantStep("carried", true)

	s.Repo.Commit("By the person", map[string]string{page: "theirs\n"})
	a.wantStep("theirs", false)

	side := s.worktree()
	for _, name := range []string{"pulled", "skipped", "picked"} {
		s.Run(s.Command("touch", side+"/"+name))
		s.Repo.Git("-C", side, "add", name)
		s.Repo.Git("-C", side, "commit", "-qm", name)
	}
	a.shell("git merge -q --ff-only side~2")
	a.wantStep("pulled", false)
	a.shell("git cherry-pick side")
	a.wantStep("picked", true)
}

func TestACommitDuringTwoCallsIsTheCommitters(t *testing.T) {
	s := newScene(t)
	builder, committer := s.start(claude), s.start(codex)
	builder.shell("dos run start --goal Build --step one")
	committer.shell("dos run start --goal Generate --step one")
	build, commit := builder.askShell("make"), committer.askShell("./generate && git add out && git commit -m Out")
	s.Repo.Commit("Out", map[string]string{"out": "generated\n"})
	build.finish("", 0)
	commit.finish("", 0)
	builder.wantStep("one", false)
	committer.wantStep("one", true)
}

func TestContentIsRecognisedAfterGitConvertsItsLineEndings(t *testing.T) {
	s := newScene(t)
	s.Repo.Git("config", "core.autocrlf", "true")
	a := s.start(claude)
	a.shell("dos run start --goal Work --step one")
	a.write(pay, "one\r\ntwo\r\n")
	s.Repo.Commit("By the person", nil)
	a.wantStep("one", true)
	s.awaitHeld()
}
