// Package supervise runs a command in a process group of its own, as if the
// shell had run it directly: it gets the terminal, the signals and job control.
package supervise

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dosd/internal/proc"
	"dosd/lease"
)

// stopGrace is how long a command has between SIGTERM and SIGKILL.
const stopGrace = 5 * time.Second

// Child is a running command.
type Child struct {
	pid     int
	self    lease.Process
	signals chan os.Signal
	status  syscall.WaitStatus
}

// Start runs argv with env added to our own environment.
func Start(argv, env []string) (*Child, error) {
	c := &Child{signals: make(chan os.Signal, 8)}
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) { // under nohup, the command ignores it too
			signal.Notify(c.signals, sig)
		}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, os.Stdout, os.Stderr, append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: hasTerminal(syscall.Getpgrp())}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	signal.Ignore(syscall.SIGTTOU) // or taking the terminal back would stop us
	c.pid = cmd.Process.Pid
	if self, err := proc.Find(os.Getpid()); err == nil {
		c.self = self.Process
	}
	go func() {
		for sig := range c.signals {
			c.signal(sig.(syscall.Signal))
		}
	}()
	return c, nil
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
		hadTerminal := passTerminal(c.pid, syscall.Getpgrp())
		switch {
		case err != nil:
			return 1
		case c.status.Signaled():
			return 128 + int(c.status.Signal())
		case c.status.Exited():
			return c.status.ExitStatus()
		case hadTerminal || c.status.StopSignal() == syscall.SIGTTIN:
			c.stopWithIt()
		}
	}
}

// stopWithIt suspends us after Ctrl-Z, so that the shell gets its prompt back, and later continues the command.
func (c *Child) stopWithIt() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(0, syscall.SIGSTOP) == nil {
		<-continued
	}
	passTerminal(syscall.Getpgrp(), c.pid)
	c.signal(syscall.SIGCONT)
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

func hasTerminal(group int) bool {
	foreground, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return err == nil && foreground == group
}

// passTerminal gives the terminal to one group if the other has it.
func passTerminal(from, to int) bool {
	return hasTerminal(from) && unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, to) == nil
}
