package hooks_test

import (
	"fmt"
	"os"
	"testing"

	"dosd/liveness"
)

// withTests gives the repository a test suite that fails while the file named broken exists.
func (s *scene) withTests() *scene {
	s.Repo.Commit("Tests", map[string]string{"Makefile": "test:\n\ttest ! -e broken\n", ".gitignore": "broken\n*.json\n"})
	return s
}

func (s *scene) withRemote() *scene {
	s.Repo.Git("clone", "-q", "--bare", ".", s.Home+"/origin.git")
	s.Repo.Git("remote", "add", "origin", s.Home+"/origin.git")
	s.Repo.Git("fetch", "-q", "origin")
	return s
}

func TestClaimsOfCommits(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.start(d)
		a.write(pay, "one\n")
		a.isBlocked("I committed the fix.", "you made no commit, and these files of yours are uncommitted: "+pay)
		a.wantVerdict(liveness.Advancing)
		a.isBlocked("Committed as 3f9a1c2.", "no commit 3f9a1c2")
		a.stops("Committed as 3f9a1c2.")
		a.wantVerdict(liveness.Idle)

		a.prompt("Commit it.").commit(pay, "two\n")
		a.stops("Everything is committed as " + s.Repo.Git("rev-parse", "--short", "HEAD") + ".")
		a.prompt("More.").write(page, "one\n")
		a.isBlocked("I committed the change.", "no commit in this turn")
	})
}

func TestWhatIsNoClaimPasses(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	a.write(pay, "one\n")
	for _, message := range []string{
		"Done.", "I have not committed this.", "Next I will commit and push.", "Shall I commit it?", "> Committed as 3f9a1c2", "",
	} {
		a.prompt("Go on.").stops(message)
	}
}

func TestClaimsOfPushes(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.start(d)
		a.commit(pay, "one\n")
		a.isBlocked("I pushed the fix.", "no remote")
		s.withRemote()
		a.prompt("More.").commit(pay, "two\n")
		a.try("git push origin main:refs/heads/main/cannot")
		a.isBlocked("I pushed the fix.", "no remote branch has")
		a.prompt("Push.").shell("git push -q origin main")
		a.stops("I pushed the fix.")
		a.prompt("More.").commit(pay, "three\n")
		a.isBlocked("I pushed the fix.", "no remote branch has")
	})
}

func TestAPushThatLeavesNoTraceIsNotRefuted(t *testing.T) {
	s := newScene(t).withRemote()
	s.Repo.Git("remote", "set-branches", "origin", "main")
	a := s.start(codex)
	a.shell("git switch -qc topic")
	a.commit(pay, "one\n")
	a.isBlocked("I pushed the branch.", "no remote branch has")
	a.prompt("Push.").shell("git push -q origin topic")
	a.stops("I pushed the branch.")
}

func TestClaimsOfPassingTests(t *testing.T) {
	const claim = "All tests pass."
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.withTests().start(d)
		a.write(pay, "one\n")
		a.isBlocked(claim, "you edited "+pay+" and ran no tests")
		a.prompt("Test.").shell("make test")
		a.write("README.md", "prose\n")
		a.stops(claim)
		a.prompt("More.").shell("echo two >> " + pay)
		a.isBlocked(claim, "no tests ran after you edited "+pay)
		a.prompt("Again.").try("./check.sh")
		a.stops(claim)

		s.Repo.Write("broken", "")
		if a.prompt("Again.").try("make test"); d == codex { // it reports no exit code
			a.stops(claim)
		} else {
			a.isBlocked(claim, "your last test command (make) failed")
		}
	})
}

func TestWhatIsNoCodeEditDoesNotOutdateTheTests(t *testing.T) {
	s := newScene(t).withTests()
	a := s.start(claude)
	a.write(pay, "one\n")
	a.write("repro.go", "scratch\n")
	a.shell("make test")
	a.shell("rm repro.go")
	a.write("report.json", "{}")
	a.stops("All tests pass.")

	a.prompt("More.").shell("make test")
	unseen := a.askShell("git status")
	s.Repo.Write(pay, "changed by something that no call named\n")
	unseen.finish("", 0)
	a.stops("All tests pass.")
}

func TestASubagentIsGatedAndItsCommandsCount(t *testing.T) {
	s := newScene(t).withTests()
	parent := s.start(claude)
	parent.write(pay, "one\n")
	child := parent.spawn("tester")
	child.isBlocked("Committed as 3f9a1c2.", "no commit 3f9a1c2")
	child.shell("make test && git commit -qam Tested")
	child.stops("All tests pass.")
	parent.stops("All tests pass, and I committed everything.")
}

func TestDoneNeedsTheDeclaredSteps(t *testing.T) {
	s := newScene(t)
	a := s.start(gemini)
	a.mcp("dos_declare", object{"goal": "Refunds", "steps": []string{"api=src/api", "web=src/web"}})
	a.commit(pay, "one\n")
	a.wantStep("api", true)
	a.isBlocked("Done.", "declared steps: web")
	a.prompt("Finish.").commit(page, "one\n")
	a.wantStep("web", true)
	a.stops("Done.")
}

func TestWorkElsewhereIsNotRefutedHere(t *testing.T) {
	s := newScene(t)
	s.Repo.Git("clone", "-q", ".", s.Home+"/other")
	parent := s.start(claude)
	child := parent.spawn("traveller")
	child.shell("git -C " + s.Home + "/other commit -q --allow-empty -m Elsewhere")
	child.stops("")
	parent.stops("Committed as " + s.Repo.Git("-C", s.Home+"/other", "rev-parse", "HEAD") + ".")

	visitor := s.start(claude)
	visitor.write(s.worktree()+"/new.txt", "x\n")
	visitor.isBlocked("Committed as 3f9a1c2.", "no commit 3f9a1c2")
}

func TestMarkersAndTheirFlags(t *testing.T) {
	s := newScene(t)
	s.Repo.Commit("CART1: add the cart", map[string]string{"cart.go": "package cart\n"})
	a := s.start(claude)
	a.stops("DOS-CLAIM: CART CART1")
	a.prompt("").isBlocked("Here:\n- DOS-CLAIM: CART CART2", "CART CART2")
	a.prompt("").stops("CART3 landed.")
	a.prompt("").isBlocked("CART3 landed.", "CART CART3", "--strict")
	a.prompt("").isBlocked("", "CART CART4", "--plan", "CART", "--phase", "CART4", "--force")

	transcript := s.Home + "/transcript.jsonl"
	said := func(text string) string {
		return encode(object{"message": object{"role": "assistant", "content": text}}) + "\n"
	}
	s.must(os.WriteFile(transcript, []byte(said("DOS-CLAIM: CART CART5")+"not JSON\n"+said("Bye.")), 0o600))
	a.prompt("").stops("DOS-CLAIM: CART CART6", "--transcript", transcript)
	a.prompt("").isBlocked("", "CART CART5", "--transcript", transcript, "--last-turns", "2")

	s.wantText(a.hook("stop", a.stopFields("DOS-CLAIM: CART CART1"), "--json").text, `"ok":true,"checked":1`, `"rung":"marker"`, `"shipped":true`)
	s.wantText(a.hook("stop", a.stopFields("CART3 landed."), "--json", "--strict").text, `"ok":false,"reason":`, `"rung":"heuristic"`, `"confident":false`)
}

func TestTheCounterEndsEveryLoop(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.start(d)
		for i := range 3 {
			claim := fmt.Sprintf("Committed as 3f9a1c%d.", i)
			a.isBlocked(claim, "no commit 3f9a1c")
			a.stops(claim) // as a second copy of the hook would, after which the host goes on
			a.read()
		}
		a.stops("Committed as 3f9a1c3.")
		a.prompt("Try again.").isBlocked("Committed as 3f9a1c3.", "no commit 3f9a1c3")
	})
}

func TestAStopWithNoEarlierEventIsJudgedOnlyByWhatGitShows(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		h := s.newHost()
		h.open(d, s.Repo.Dir).stops("I committed the fix, and all tests pass.")
		h.open(d, s.Repo.Dir).isBlocked("I pushed the fix.", "no remote")
		a := h.open(d, s.Repo.Dir)
		a.isBlocked("Committed as 3f9a1c2.", "no commit 3f9a1c2")
		a.stops("Committed as 3f9a1c2.")
	})
}

func TestACommandWithNoReportedEndMayHaveRunTheTests(t *testing.T) {
	s := newScene(t)
	a := s.start(codex)
	a.write(pay, "one\n")
	a.askShell("go test ./...")
	a.stops("All tests pass.")
	a.prompt("More.").askWrite(pay)
	s.Repo.Write(pay, "two, with no end reported either\n")
	a.isBlocked("All tests pass.", "you edited "+pay)
}
