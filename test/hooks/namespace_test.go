//go:build hosts && linux

package hooks_test

import (
	"testing"

	"dosd/client"
	"dosd/internal/statedir"
	"dosd/test/world"
)

// These tests need user namespaces, as the real hosts do, so `make test-hosts` runs them.
var inPIDNamespace = []string{"unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"}

func TestAHostInAPIDNamespaceOfItsOwnIsWatched(t *testing.T) {
	s := newScene(t)
	a := s.newHost(inPIDNamespace...).open(claude, s.Repo.Dir).begin("startup")
	a.write(pay, "one\n")
	a.shell("dos lease acquire --tree 'docs/**'")
	s.wantHolder("docs/**", a)
	a.kill()
	s.awaitHeld()
}

func TestAHostOutsideTheDaemonsPIDNamespaceIsStillGuarded(t *testing.T) {
	// The world must not find this daemon: it would signal the pid that the daemon has inside.
	stateDir := t.TempDir()
	w := world.New(t, statedir.Env+"="+stateDir, instantHandover)
	s := &scene{World: w, daemon: &client.Client{StateDir: stateDir, NoStart: true}, origin: client.Origin{Workspace: w.Repo.Dir}}
	defer s.daemon.Close()
	daemon := s.Command(inPIDNamespace[0], append(inPIDNamespace[1:], "dosd")...)
	s.must(daemon.Start())
	s.Eventually("the daemon answers", func() bool {
		_, err := client.DaemonStatus.Call(t.Context(), s.daemon, client.None{})
		return err == nil
	})
	a, b := s.start(claude), s.start(codex)
	a.write(pay, "one\n")
	b.askWrite(pay).denied(a.runID())
	a.stops("")
	b.open(codex, s.Repo.Dir).begin("clear")
	s.wantHolder(pay, a)
	a.kill()
	b.write(pay, "two\n")
	call(s, client.DaemonStop, client.None{})
	s.must(daemon.Wait())
}
