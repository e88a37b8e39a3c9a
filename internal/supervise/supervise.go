// Package supervise runs a command in a process group of its own, as if the
// shell had run it directly: it gets the terminal, the signals and job control.
package supervise

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dosd/internal/proc"
	"dosd/lease"
)

// stopGrace is how long a command has between SIGTERM and SIGKILL.
const stopGrace = 5 * time.Second

// relayed are the signals that are meant for the command.
var relayed = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
	syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT,
}

// Child is a running command.
type Child struct {
	pid      int
	self     lease.Process
	terminal terminal
	// status is its last change, and hadTerminal whether it was in the foreground then.
	status      syscall.WaitStatus
	hadTerminal bool
	// interrupted is true once a SIGINT has come through us.
	interrupted atomic.Bool
}

// Start runs argv with env added to our own environment. In a pipeline, the
// command gets the terminal only when it tries to use it.
func Start(argv, env []string) (*Child, error) {
	signals := make(chan os.Signal, len(relayed))
	for _, sig := range relayed {
		if !signal.Ignored(sig) { // under nohup, the command ignores it too
			signal.Notify(signals, sig)
		}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, os.Stdout, os.Stderr, append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: aloneInForeground()}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	signal.Ignore(syscall.SIGTTOU) // or taking the terminal back would stop us
	c := &Child{pid: cmd.Process.Pid, terminal: controllingTerminal()}
	if self, err := proc.Find(os.Getpid()); err == nil {
		c.self = self.Process
	}
	go func() {
		for sig := range signals {
			c.relay(sig.(syscall.Signal))
		}
	}()
	return c, nil
}

func (c *Child) relay(sig syscall.Signal) {
	if sig == syscall.SIGINT {
		c.interrupted.Store(true)
	}
	if sig == syscall.SIGCONT && aloneInForeground() {
		c.terminal.pass(syscall.Getpgrp(), c.pid)
	}
	if c.signal(sig); sig == syscall.SIGTSTP {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
}

// Group returns the command's process group.
func (c *Child) Group() int { return c.pid }

// GroupLives reports whether any process of the command's group still runs.
func (c *Child) GroupLives() bool {
	return syscall.Kill(-c.pid, 0) == nil && proc.Alive(lease.Process{Birth: c.self.Birth, Group: c.pid})
}

func (c *Child) signal(sig syscall.Signal) { _ = syscall.Kill(-c.pid, sig) } // the group may be gone

// Wait returns the command's exit code, or 128 plus the signal that killed it.
func (c *Child) Wait() int {
	for {
		_, err := syscall.Wait4(c.pid, &c.status, syscall.WUNTRACED, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		c.hadTerminal = c.terminal.pass(c.pid, syscall.Getpgrp())
		wantsTerminal := c.status.StopSignal() == syscall.SIGTTIN || c.status.StopSignal() == syscall.SIGTTOU
		switch {
		case err != nil:
			return 1
		case c.status.Signaled():
			return 128 + int(c.status.Signal())
		case c.status.Exited():
			return c.status.ExitStatus()
		case wantsTerminal && c.terminal.pass(syscall.Getpgrp(), c.pid):
			c.signal(syscall.SIGCONT)
		case wantsTerminal || c.hadTerminal: // stop the whole job, so that the shell gets its prompt back
			_ = syscall.Kill(0, syscall.SIGSTOP)
		}
	}
}

// DieIfInterrupted does not return if Ctrl-C killed the command. A shell
// script gives up only if it sees the SIGINT too, and its own child dies of it.
func (c *Child) DieIfInterrupted() {
	if c.status.Signal() != syscall.SIGINT || !c.terminal.serves(syscall.Getpgrp()) {
		return
	}
	target := os.Getpid()
	if c.hadTerminal && !c.interrupted.Load() {
		target = 0 // the rest of our group has not seen it
	}
	signal.Reset(syscall.SIGINT)
	if syscall.Kill(target, syscall.SIGINT) == nil {
		time.Sleep(time.Second) // another thread takes the signal
	}
}

// Fate says how the command ended, once [Child.Wait] has returned.
func (c *Child) Fate() string {
	if c.status.Signaled() {
		return "was killed by " + unix.SignalName(c.status.Signal())
	}
	return fmt.Sprint("exited with code ", c.status.ExitStatus())
}

// Stop ends the whole group, and returns when it is gone.
func (c *Child) Stop() {
	c.signal(syscall.SIGTERM)
	c.signal(syscall.SIGCONT)
	for deadline := time.Now().Add(stopGrace); c.GroupLives() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	c.signal(syscall.SIGKILL)
}
