package hooks_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"dosd/client"
	"dosd/test/world"
)

// collision returns an agent, and a hook call of its that would be denied.
func (s *scene) collision(d *dialect) (*agent, job) {
	s.start(claude).write(pay, "one\n")
	a := s.start(d)
	return a, a.hookJob("pretool", a.callFields(d.write(s.path(pay), "")))
}

func TestAHookAnswersWhileItsInputStaysOpen(t *testing.T) {
	s := newScene(t)
	a, colliding := s.collision(claude)
	colliding.Until = "deny"
	s.wantText(a.runHook(colliding).refusal(), pay)
	colliding.Argv = append([]string{"dos", "hook"}, colliding.Argv[1:]...)
	s.wantText(a.runHook(colliding).refusal(), pay)
	if colliding.Stdin = `{"session_id":`; a.runHook(colliding).text != "" {
		t.Error("half an event got an opinion")
	}
}

func TestHooksCanBeSwitchedOff(t *testing.T) {
	a, colliding := newScene(t).collision(claude)
	if colliding.Env = []string{"DOS_HOOKS=off"}; a.runHook(colliding).text != "" {
		t.Error("a hook that is off had an opinion")
	}
}

func TestGarbageGetsNoOpinion(t *testing.T) {
	s := newScene(t)
	a, colliding := s.collision(claude)
	for _, input := range []string{
		"", "nonsense", "[]", "{}", "{not JSON}", "\x00\xff{\"\xff\":1}", `{"session_id":7,"cwd":[],"tool_name":{},"tool_input":"x"}`,
		`{"session_id":"s","cwd":"/no/such/dir","tool_name":"Write","tool_input":{"file_path":"\u0000"}}`, strings.Repeat(`{"a":`, 20_000) + "1" + strings.Repeat("}", 20_000),
	} {
		for _, verb := range []string{"pretool", "posttool", "stop", "event"} {
			if r := a.runHook(job{Argv: []string{"dos-hook", verb}, Dir: a.dir, Stdin: input}); r.text != "" {
				t.Errorf("%s of %.40q got %s", verb, input, r.text)
			}
		}
	}
	for _, args := range [][]string{{}, {"unknown"}, {"pretool", "--dialect", "unknown"}, {"pretool", "--dialect"}} {
		if r := a.runHook(job{Argv: append([]string{"dos-hook"}, args...), Dir: a.dir, Stdin: colliding.Stdin}); r.text != "" {
			t.Errorf("%q got %s", args, r.text)
		}
	}
	s.wantText(a.runHook(colliding).refusal(), pay)
}

func TestAnOversizedEventPasses(t *testing.T) {
	s := newScene(t)
	s.start(claude).write(pay, "one\n")
	hook := s.Command("dos-hook", "stop") // it has the most time to read
	hook.Stdin = strings.NewReader(`{"session_id":"s","last_assistant_message":"` + strings.Repeat("x", 64<<20) + `"}`)
	if result := s.Run(hook); result.Exit != 0 || !strings.HasPrefix(result.Stdout, `{"systemMessage":`) || !strings.Contains(result.Stdout, "64 MiB") {
		t.Errorf("got %+v", result)
	}
}

func TestAPausedDaemonHoldsNoHostUp(t *testing.T) {
	s := newScene(t)
	a, colliding := s.collision(gemini)
	pid := call(s, client.DaemonStatus, client.None{}).PID
	s.must(syscall.Kill(pid, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	if r := a.runHook(colliding); r.text != "" {
		t.Errorf("got %s", r.text)
	}
	s.must(syscall.Kill(pid, syscall.SIGCONT))
	s.wantText(a.runHook(colliding).refusal(), pay)
}

func TestADaemonThatCannotStartIsShownToThePerson(t *testing.T) {
	eachDialect(t, func(s *scene, d *dialect) {
		a, colliding := s.collision(d)
		colliding.Env = []string{"HOME=" + s.path("README.md")}
		r := a.runHook(colliding)
		if s.wantText(r.SystemMessage, "dosd is not guarding this session", "not a directory"); r.refusal() != "" {
			s.T.Errorf("got %s", r.text)
		}
	})
}

func TestACrashLosesNoLeaseAndAHookRestartsTheDaemon(t *testing.T) {
	s := newScene(t)
	holder, other, doomed := s.start(claude), s.start(codex), s.start(gemini)
	holder.write(pay, "one\n")
	holder.isBlocked("Committed as 3f9a1c2.", "no commit")
	doomed.write(page, "one\n")
	world.Signal(s.StateDir, syscall.SIGKILL)
	doomed.kill()
	s.Eventually("a hook is answered by a new daemon", func() bool { return other.askWrite(pay).refusal() != "" })
	s.awaitHeld(pay)
	holder.write(pay, "two\n")
	holder.stops("Committed as 3f9a1c2.")
	holder.wasTold()
	s.wantText(s.events("salvage.saved"), page)
}

func TestAnUpgradeUnderHookTrafficLosesNoLease(t *testing.T) {
	t.Parallel()
	newer := t.TempDir()
	if err := world.Build(newer, "v999.0.0"); err != nil {
		t.Fatal(err)
	}
	w := world.New(t)
	s := &scene{World: w, daemon: w.Client(), origin: client.Origin{Workspace: w.Repo.Dir}}
	agents := []*agent{s.start(claude), s.start(codex), s.start(gemini)}
	for i, a := range agents {
		a.write(fmt.Sprint("own", i), "one\n")
	}
	before := s.leases()
	var traffic sync.WaitGroup
	for i, a := range agents {
		traffic.Go(func() {
			for round := range 10 {
				own := a.hookJob("pretool", a.callFields(a.dialect.write(s.path(fmt.Sprint("own", i)), "")))
				if round >= 3 && i > 0 {
					own.Argv[0] = filepath.Join(newer, "dos-hook")
				}
				if r := a.runHook(own); r.text != "" {
					t.Errorf("during the upgrade: %s", r.text)
				}
			}
		})
	}
	traffic.Wait()
	s.Eventually("the newer daemon answers", func() bool {
		info, _ := client.DaemonStatus.Call(t.Context(), s.daemon, client.None{})
		return info.Version == "v999.0.0"
	})
	if after := s.leases(); encode(after) != encode(before) {
		t.Errorf("the leases went from %+v to %+v", before, after)
	}
	agents[0].askWrite("own1").denied()
}

func TestAHangingGitDelaysNoWrite(t *testing.T) {
	shims := t.TempDir()
	if err := os.WriteFile(shims+"/git", []byte("#!/bin/sh\nexec tail -f --pid=$PPID /dev/null\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	s := newScene(t, "PATH="+shims+":"+world.BinDir+":"+os.Getenv("PATH"))
	holder, other := s.start(claude), s.start(codex)
	holder.write(pay, "one\n")
	other.askWrite(pay).denied()
	other.askShell("git stash").denied(pay)
	holder.kill()
	s.awaitHeld()
	s.wantText(s.events("salvage.saved"), pay)
}

func TestTheStoreHoldsNothingThatWasSaid(t *testing.T) {
	const secret = "Hush4711"
	eachDialect(t, func(s *scene, d *dialect) {
		a, other := s.start(d), s.start(d)
		a.prompt("The password is "+secret+".").commit(page, secret+"\n")
		a.write(pay, "one\n")
		other.askShell("echo " + secret + " > " + pay).denied()
		other.askShell("git stash -m " + secret).denied()
		for range 5 {
			a.try("TOKEN=" + secret + " make test " + secret)
		}
		a.isBlocked("Committed as 3f9a1c2 (for "+secret+").", "no commit")
		a.askShell("curl -H " + secret)
		s.Dos(0, "daemon", "stop")
		s.must(filepath.WalkDir(s.StateDir, func(path string, entry fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); err == nil && bytes.Contains(content, []byte(secret)) {
				s.T.Errorf("%s holds it", entry.Name())
			}
			return err
		}))
	})
}
