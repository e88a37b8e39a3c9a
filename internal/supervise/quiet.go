package supervise

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"

	"dosd/internal/proc"
)

// outputGrace is how long output is awaited from a process that has left the group.
const outputGrace = time.Second

// RunQuietly runs a command in a session of its own, away from the terminal,
// until it exits or ctx is done. Either way nothing of its process group is
// left. It returns the exit code, or 128 plus the signal that killed it.
func RunQuietly(ctx context.Context, cmd *exec.Cmd) (int, error) {
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, outputGrace
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	c := &Child{pid: cmd.Process.Pid}
	if self, err := proc.Find(os.Getpid()); err == nil {
		c.self = self.Process
	}
	// It is reaped only after the group is stopped, so that its id cannot have passed to another.
	if leader, err := proc.Find(c.pid); err == nil {
		proc.AwaitExit(ctx, leader.Process)
	}
	c.Stop()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	if c.status = cmd.ProcessState.Sys().(syscall.WaitStatus); c.status.Signaled() {
		return 128 + int(c.status.Signal()), nil
	}
	return c.status.ExitStatus(), nil
}
