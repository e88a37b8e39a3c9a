package proc

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dosd/lease"
)

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id[:min(len(id), 8)] + ":"
}

func sameBoot(birth string) bool { return strings.HasPrefix(birth, bootID()) }

func read(pid int) (Info, error) {
	const zombie = 5
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	return Info{
		Process:    lease.Process{PID: pid, Birth: fmt.Sprintf("%s%d.%d", bootID(), p.Proc.P_starttime.Sec, p.Proc.P_starttime.Usec)},
		Name:       unix.ByteSliceToString(p.Proc.P_comm[:]),
		Parent:     int(p.Eproc.Ppid),
		InGroup:    int(p.Eproc.Pgid),
		terminated: p.Proc.P_stat == zombie,
	}, nil
}

// programOf adds nothing here, where a script has its interpreter's name.
func programOf(int) string { return "" }

func pids() iter.Seq[int] {
	return func(yield func(int) bool) {
		all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
		for i := range all {
			if !yield(int(all[i].Proc.P_pid)) {
				return
			}
		}
	}
}

// awaitOne leaves [AwaitExit] to poll.
func awaitOne(context.Context, lease.Process, time.Duration) error { return errors.ErrUnsupported }

// PeerOf returns who is at the other end of a unix socket.
func PeerOf(fd int) (Peer, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	pid, err := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return Peer{PID: pid, UID: int(credentials.Uid)}, err
}

// SharesPIDs reports whether pids mean the same to a process as they do to us.
func SharesPIDs(pid int) bool { return pid > 0 }
