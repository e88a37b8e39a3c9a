package hooks_test

import (
	"os"
	"slices"
	"sync"
	"testing"

	"dosd/client"
)

func TestTheSecondWriterIsDeniedAndTheFirstNever(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		first, second := s.start(claude), s.start(d)
		first.write(pay, "one\n")
		second.askWrite(pay).denied(pay, first.runID(), "Claude Code", "since", "dos lease break "+s.leases()[0].LeaseID)
		first.write(pay, "two\n")
		first.shell("echo three >> " + pay)
		second.write(page, "mine\n")
		first.askWrite(page).denied(second.runID())
		s.wantText(s.events("write.denied"), pay, page)
		first.wasTold()
	})
}

func TestOfRacingWritersExactlyOneIsAllowed(t *testing.T) {
	s := newScene(t)
	agents := []*agent{s.start(claude), s.start(codex), s.start(gemini), s.start(claude)}
	refusals := make([]string, len(agents))
	var racing sync.WaitGroup
	for i, a := range agents {
		racing.Go(func() { refusals[i] = a.askWrite(pay).refusal() })
	}
	racing.Wait()
	if allowed := slices.DeleteFunc(refusals, func(refusal string) bool { return refusal != "" }); len(allowed) != 1 {
		t.Errorf("%d writers were allowed", len(allowed))
	}
}

func TestAFileIsJudgedByItsCheckoutHoweverItIsReached(t *testing.T) {
	s := newScene(t)
	s.must(os.Symlink("src/api", s.path("link")))
	s.start(claude).write(pay, "one\n")
	below := s.newHost().open(gemini, s.path("src/web")).begin("startup")
	below.ask(gemini.write("../api/pay.go", "")).denied(pay)
	below.ask(gemini.shellTool, object{"command": "touch pay.go", "dir_path": "../api"}).denied(pay)
	below.askWrite("../../link/pay.go").denied(pay)
	s.newHost().open(codex, s.worktree()).askWrite(s.path(pay)).denied(pay)
	s.newHost().open(claude, s.Home).askWrite(s.path(pay)).denied(pay)
}

func TestPathsOutsideRepositoriesAreNoneOfOurBusiness(t *testing.T) {
	s := newScene(t)
	for range 2 {
		a := s.newHost().open(claude, s.Home).begin("startup")
		a.write("notes.txt", "x\n")
		a.stops("Committed as 3f9a1c2.")
	}
	if info := call(s, client.DaemonStatus, client.None{}); info.Leases+info.Runs != 0 {
		t.Errorf("%d leases and %d runs", info.Leases, info.Runs)
	}
}

func TestShellCommandsInBothDirections(t *testing.T) {
	s := newScene(t)
	holder, other := s.start(codex), s.start(claude)
	holder.write(pay, "one\n")
	for _, command := range []string{
		"echo y>>" + pay, "cd src && echo y > api/pay.go", "rm -rf src", "sed -i s/a/b/ " + pay, "mv src/api old", "cp README.md " + pay,
		"bash -c 'cd src/api; tee pay.go </dev/null'", "gofmt -w src/api/*.go", "find src -delete", "git rm -f " + pay,
	} {
		other.askShell(command).denied(pay)
	}
	for _, command := range []string{
		"sed -n 1p " + pay, "cat " + pay + " 2>/dev/null", "pytest " + pay, "cp " + pay + " " + s.Home, "git diff " + pay,
		"git commit --allow-empty -m 'rm " + pay + " > " + pay + "'", "grep -r x src > /dev/null", `eval "$X"`, "rm -rf src/missing", "echo 'unclosed",
	} {
		if c := other.askShell(command); c.text != "" {
			t.Errorf("%s got %s", command, c.text)
		}
	}
	s.awaitHeld(pay)
}

func TestAPatchIsLeasedWholeOrNotAtAll(t *testing.T) {
	s := newScene(t)
	holder, patcher := s.start(claude), s.start(codex)
	everything := patch("*** Add File: new.txt", "+x", "*** Update File: "+pay, "*** Move to: moved.go", "*** Delete File: "+page)
	paths := []string{"moved.go", "new.txt", pay, page}
	for _, path := range paths {
		c := holder.askWrite(path).allowed()
		patcher.ask("apply_patch", everything).denied(path)
		s.awaitHeld(path)
		c.finish("", 1)
		holder.stops("")
	}
	patcher.ask("apply_patch", everything).allowed()
	s.awaitHeld(paths...)
}

func TestShellWritesToIgnoredFilesTakeNoLease(t *testing.T) {
	s := newScene(t)
	s.Repo.Commit("Ignore", map[string]string{".gitignore": "*.bin\n"})
	first, second := s.start(claude), s.start(codex)
	first.shell("echo 1 > out.bin; echo 1 > kept.txt")
	second.shell("echo 2 > out.bin")
	first.shell("echo 3 > out.bin")
	s.awaitHeld("kept.txt")
	first.wasTold()
	second.wasTold()
}

func TestTheSameFileInAnotherWorktreeEarnsOneNote(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		main, side := s.start(claude), s.newHost().open(d, s.worktree()).begin("startup")
		main.write(pay, "main\n")
		side.commit(pay, "side\n")
		side.write(pay, "side again\n")
		side.wasTold("is also being edited by " + main.runID())
		side.shell("git reset -q --hard")
	})
}

func TestLeasesAreSharedByABareRepositorysWorktreesAndSurviveAClean(t *testing.T) {
	s := newScene(t)
	bare := s.Home + "/shop.git"
	s.Repo.Git("clone", "-q", "--bare", ".", bare)
	var agents []*agent
	for _, name := range []string{"a", "b", "c"} {
		s.Repo.Git("-C", bare, "worktree", "add", "-q", s.Home+"/"+name)
		agents = append(agents, s.newHost().open(claude, s.Home+"/"+name).begin("startup"))
	}
	agents[0].shell("dos lease acquire --tree src/api && git clean -fdx")
	agents[0].write(pay, "a\n")
	agents[1].askWrite(pay).denied("is leased by")
	agents[2].askWrite(pay).denied("is leased by")
}

func TestAWriteInSpiteOfADenialIsABreach(t *testing.T) {
	s := newScene(t)
	holder, rogue := s.start(claude), s.start(gemini)
	holder.write(pay, "mine\n")
	obeyed := rogue.askWrite(pay)
	obeyed.finish("", 0)
	holder.read()
	holder.wasTold()

	ignored := rogue.askWrite(pay)
	s.Repo.Write(pay, "overwritten\n")
	ignored.finish("written", 0)
	holder.read()
	holder.wasTold(pay + " was changed by " + rogue.runID())
	s.wantText(s.events("lease.breached"), pay+" was written by "+rogue.runID())
	s.wantHolder(pay, holder)
}

func TestASaveFromAnEditorIsReportedAndBlamesNobody(t *testing.T) {
	s := newScene(t)
	holder, other := s.start(claude), s.start(codex)
	holder.write(pay, "mine\n")
	build := other.askShell("make")
	s.Repo.Write(pay, "saved between calls\n")
	build.finish("", 0)
	holder.read()
	holder.wasTold("perhaps in the user's editor")

	waiting := holder.askShell("sleep 5")
	s.Repo.Write(pay, "saved during a call that writes nothing\n")
	waiting.finish("", 0)
	holder.wasTold("perhaps in the user's editor")

	formatting := holder.askShell("gofmt -w .")
	s.Repo.Write(pay, "formatted\n")
	formatting.finish("", 0)
	holder.read()
	holder.wasTold()
	if breaches := s.events("lease.breached"); breaches != "" {
		t.Errorf("blamed: %s", breaches)
	}
}

func TestANewcomerIsToldOnceWhoWorksWhere(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		first := s.start(claude)
		first.write(pay, "one\n")
		first.wasTold()
		second := s.start(d)
		second.wasTold(first.runID() + " (Claude Code) holds " + pay)
		s.Dos(0, "daemon", "stop")
		s.daemon = s.Client()
		second.prompt("More.").read()
		second.wasTold()
	})
}

func TestAWriteThatIsReportedOnlyAfterwardsIsLeased(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.newHost().open(d, s.Repo.Dir)
		s.Repo.Write(pay, "unannounced\n")
		toolCall{agent: a, fields: a.callFields(d.write(s.path(pay), "unannounced\n"))}.finish("written", 0)
		s.start(claude).askWrite(pay).denied(a.runID())
		a.stops("")
		s.wantHolder(pay, a)
		a.wasTold()
	})
}
