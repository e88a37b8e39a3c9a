package hooks_test

import (
	"strings"
	"testing"

	"dosd/liveness"
)

func TestALeaseEndsOnceCommittedByAnyone(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a, next := s.start(d), s.start(claude)
		a.write(page, "dirty\n")
		a.commit(pay, "one\n")
		next.askWrite(pay).allowed()
		next.askWrite(page).denied()
		s.Repo.Git("commit", "-qam", "By the person")
		next.write(page, "next\n")
		s.wantText(s.events("lease.released"), pay+": the file is committed", page+": the file is committed")
	})
}

func TestALeaseEndsWithTheTurnOnlyIfTheFileIsClean(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.start(d)
		a.write(pay, "changed\n")
		a.write(pay, "package api\n")
		a.write(page, "dirty\n")
		s.awaitHeld(pay, page)
		a.stops("")
		s.awaitHeld(page)
		s.start(claude).askWrite(page).denied("That agent is idle, so the file passes to you")
	})
}

func TestThePersonsEditsKeepNoLeaseAlive(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	s.Repo.Write(pay, "the person's\n")
	a.askWrite(pay).allowed() // and the person declines it
	a.write(page, "the agent's\n")
	s.Repo.Git("commit", "-qm", "By the person", page)
	s.Repo.Write(page, "the person's, after the commit\n")
	a.stops("Everything is committed.")
	s.awaitHeld()
}

func TestAnEditWithNoReportedEndIsStillTheAgents(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	a.askWrite(pay).allowed()
	s.Repo.Write(pay, "written, and then interrupted\n")
	a.prompt("Go on.").isBlocked("I committed the change.", "uncommitted: "+pay)
	a.stops("")
	s.wantHolder(pay, a)
	a.wasTold()
}

func TestCodexCallsWithNoReportedEndDoNotPinALease(t *testing.T) {
	s := newScene(t)
	a := s.start(codex)
	body := patch("*** Add File: new.txt", "+x")
	outer := a.askShell("apply_patch <<'P'\n" + body["command"].(string) + "P").allowed()
	inner := toolCall{agent: a, fields: a.callFields("apply_patch", body)}
	inner.fields["parent_tool_use_id"] = outer.fields["tool_use_id"]
	a.hook("pretool", inner.fields)
	s.Repo.Write("new.txt", "x\n")
	inner.finish("Success", 0)
	a.ask("apply_patch", patch("*** Update File: new.txt", "@@", "-no such line")).allowed()
	a.shell("git add new.txt && git commit -qm New")
	s.awaitHeld()
}

func TestALeaseEndsWithItsConversation(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a := s.start(d)
		a.write(pay, "one\n")
		a.end("exit")
		s.start(claude).write(pay, "two\n")
		a.wantVerdict(liveness.Ended)
		s.wantText(s.events("salvage.saved"), pay)
	})
}

func TestAKilledHoldersLeasesAreFreeEverywhere(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a, other := s.start(d), s.start(claude)
		a.write(pay, "one\n")
		a.shell("dos lease acquire --tree docs/")
		other.askWrite("docs/a.md").denied("is leased by " + a.runID()) // the lease has outlived dos
		a.kill()
		s.awaitHeld()
		s.wantText(s.Dos(0, "--json", "lease", "list"), "[]")
		s.wantText(other.mcp("dos_arbitrate", object{"tree": []string{pay}}), `"outcome":"acquire"`)
		other.write(pay, "two\n")
		s.wantText(s.events("lease.lost"), pay+": its run died: its process")
		a.wantVerdict(liveness.Stalled)
	})
}

func TestAHookThatOutlivesItsHostRevivesNothing(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	c := a.askWrite(pay)
	s.Repo.Write(pay, "half\n")
	a.kill()
	s.awaitHeld()
	a.host = s.newHost() // whichever process the orphan was given to
	c.finish("written", 0)
	a.stops("")
	a.wantVerdict(liveness.Stalled)
	s.awaitHeld()
}

func TestAnIdleHoldersFilesPassOnAndItIsTold(t *testing.T) {
	s := newScene(t, instantHandover)
	a, b := s.start(claude), s.start(codex)
	a.write(pay, "one\n")
	a.write(page, "one\n")
	both := patch("*** Update File: "+pay, "*** Update File: "+page)
	b.ask("apply_patch", both).denied()
	a.stops("")
	s.awaitHeld(pay, page) // until somebody wants them
	b.ask("apply_patch", both).allowed()
	s.wantText(s.events("salvage.saved"), pay, page)
	s.wantFile(pay, "one\n")
	a.prompt("More.").wasTold("on "+pay+" was lost", "on "+page+" was lost")
	a.askWrite(pay).denied(b.runID())
}

func TestALongCallASubagentOrABackgroundTaskIsNotIdle(t *testing.T) {
	s := newScene(t, instantHandover)
	a, b := s.start(claude), s.start(codex)
	a.write(pay, "one\n")
	a.askShell("make")
	b.askWrite(pay).denied()

	child := a.spawn("helper")
	a.stops("")
	b.askWrite(pay).denied()
	child.stops("")

	a.prompt("Serve it.").hook("stop", withBackgroundTask(a))
	b.askWrite(pay).denied()
	a.stops("")
	b.askWrite(pay).allowed()
}

func withBackgroundTask(a *agent) object {
	fields := a.stopFields("The server runs.")
	fields["background_tasks"] = []object{{"id": "b1", "type": "shell", "status": "running"}}
	return fields
}

func TestABackgroundTaskDoesNotKeepARunBusyForEver(t *testing.T) {
	s := newScene(t, instantHandover, "DOSD_STALL_AFTER=100ms")
	a := s.start(claude)
	a.write(pay, "one\n")
	a.hook("stop", withBackgroundTask(a))
	a.awaitVerdict(liveness.Idle)
	s.start(codex).write(pay, "two\n")
}

func TestAStalledHoldersFilePassesOn(t *testing.T) {
	s := newScene(t, "DOSD_STALL_AFTER=100ms")
	a := s.start(claude)
	a.write(pay, "one\n")
	a.awaitVerdict(liveness.Stalled)
	s.Repo.Commit("By someone else", map[string]string{page: "theirs\n"})
	a.wantVerdict(liveness.Stalled)
	a.write(pay, "two\n")
	a.awaitVerdict(liveness.Stalled)
	s.start(codex).write(pay, "three\n")
}

func TestTheHolderOfABrokenLeaseIsToldAtItsNextCall(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a, b := s.start(d), s.start(claude)
		a.write(pay, "one\n")
		lost := s.leases()[0].LeaseID
		s.Dos(0, "lease", "break", pay, "--reason", "it is urgent")
		b.write(pay, "two\n")
		if c := a.askWrite(pay); !strings.Contains(c.text, "it is urgent") {
			s.T.Errorf("it heard only %s", c.text)
		}
		if late := a.try("dos lease release " + lost); late.Exit == 0 {
			s.T.Errorf("a late release succeeded: %+v", late)
		}
		s.wantHolder(pay, b)
	})
}

func TestAnInterruptedAgentWaitsForThePerson(t *testing.T) {
	s := newScene(t, instantHandover, "DOSD_STALL_AFTER=1ns")
	a := s.start(claude)
	child := a.spawn("builder")
	child.write(pay, "one\n")
	build := child.askShell("make")
	build.fields["is_interrupt"] = true
	build.finish("", 130)
	a.wantVerdict(liveness.Idle)
	s.wantHolder(pay, a)
}

func TestAFormatterThatChangesNothingKeepsNoLease(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	s.Repo.Write(pay, "the person's\n")
	a.askShell("gofmt -w src/api/*.go").allowed().finish("", 0)
	a.stops("")
	s.awaitHeld()
}

func TestTheHolderOfAnExpiredLeaseIsTold(t *testing.T) {
	s := newScene(t)
	a := s.start(claude)
	a.shell("dos lease acquire --tree 'docs/**' --ttl 50ms")
	s.awaitHeld()
	a.read()
	a.wasTold("its TTL of 50ms ran out")
}

func TestAWaiterGetsAFileOnceItsHolderIsIdle(t *testing.T) {
	s := newScene(t, "DOSD_IDLE_HANDOVER=100ms")
	a := s.start(claude)
	a.write(pay, "one\n")
	waiter := s.Command("dos", "lease", "acquire", "--owner", "ci", "--tree", pay, "--wait", "1m")
	s.must(waiter.Start())
	s.Eventually("it waits", func() bool { return s.events("lease.waiting") != "" })
	a.stops("")
	a.hook("event", object{"hook_event_name": "Notification"})
	s.must(waiter.Wait())
	s.wantText(s.events("salvage.saved"), pay)
}

func TestADeclinedCommandPinsNoLeaseAndConfusesNoIdentity(t *testing.T) {
	s := newScene(t)
	parent := s.start(claude)
	parent.askShell("echo x > " + pay + " && dos status").allowed()
	parent.commit(pay, "one\n")
	s.awaitHeld()
	child := parent.spawn("helper")
	child.shell("dos lease acquire --tree 'docs/**'")
	parent.spawn("sibling").askWrite("docs/a.md").denied()
}
