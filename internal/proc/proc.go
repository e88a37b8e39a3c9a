// Package proc reads the process table.
package proc

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"dosd/lease"
)

// Info is one live process.
type Info struct {
	lease.Process
	Name       string
	Parent     int
	InGroup    int
	terminated bool
}

// Find returns the live process with a pid.
func Find(pid int) (Info, error) {
	if pid > 0 {
		if info, err := read(pid); err == nil && !info.terminated {
			return info, nil
		}
	}
	return Info{}, fmt.Errorf("no process with pid %d is running", pid)
}

// Ancestry yields a process and then each of its ancestors, short of init.
func Ancestry(pid int) iter.Seq[Info] {
	return func(yield func(Info) bool) {
		for {
			info, err := Find(pid)
			if err != nil || !yield(info) || info.Parent <= 1 {
				return
			}
			pid = info.Parent
		}
	}
}

// Host returns the nearest ancestor of pid that is no shell or wrapper: the
// program on whose behalf pid runs.
func Host(pid int) (Info, bool) {
	for info := range Ancestry(pid) {
		if info.PID != pid && !isWrapper(info.Name) && !isShell(programOf(info.PID)) { // a script runs under its own name
			return info, true
		}
	}
	return Info{}, false
}

func isWrapper(name string) bool {
	switch name {
	case "env", "timeout", "nice", "nohup", "time", "stdbuf", "setsid", "sudo", "xargs", "direnv", "mise", "dos", "dos-hook":
		return true
	}
	return isShell(name)
}

func isShell(program string) bool {
	switch strings.TrimPrefix(filepath.Base(program), "-") {
	case "sh", "bash", "dash", "zsh", "ash", "ksh", "mksh", "fish", "csh", "tcsh", "nu", "busybox":
		return true
	}
	return false
}

// Alive reports whether the process, or any member of its group, still runs.
func Alive(p lease.Process) bool {
	_, ok := survivor(p)
	return ok
}

// survivor returns the process itself, or else a member of its group.
func survivor(p lease.Process) (Info, bool) {
	if info, err := Find(p.PID); err == nil && info.Birth == p.Birth {
		return info, true
	}
	if p.Group != 0 && sameBoot(p.Birth) {
		for pid := range pids() {
			if info, err := Find(pid); err == nil && info.InGroup == p.Group {
				return info, true
			}
		}
	}
	return Info{}, false
}

// AwaitExit returns true once the process and its group are gone, or false when ctx is done.
func AwaitExit(ctx context.Context, p lease.Process) bool {
	for ctx.Err() == nil {
		info, ok := survivor(p)
		if !ok {
			return true
		}
		// A member may leave the group without dying, so it is only watched for a while.
		limit := time.Duration(0)
		if info.PID != p.PID {
			limit = time.Second
		}
		if err := awaitOne(ctx, info.Process, limit); err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(pollInterval):
			}
		}
	}
	return false
}

// pollInterval applies only where the kernel cannot report an exit.
const pollInterval = 250 * time.Millisecond

// Peer is the process at the other end of a socket. PID is 0 if it is hidden from us.
type Peer struct{ PID, UID int }

type peerKey struct{}

// WithPeer records who is calling.
func WithPeer(ctx context.Context, peer Peer) context.Context {
	return context.WithValue(ctx, peerKey{}, peer)
}

// Calling returns the pid that [WithPeer] recorded, or 0.
func Calling(ctx context.Context) int {
	peer, _ := ctx.Value(peerKey{}).(Peer)
	return peer.PID
}
