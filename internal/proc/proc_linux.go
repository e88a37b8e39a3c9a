package proc

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dosd/lease"
)

// bootID keeps a pid and start time from before a reboot from matching a process after it.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id[:min(len(id), 8)]) + ":"
})

func sameBoot(birth string) bool { return strings.HasPrefix(birth, bootID()) }

// read parses /proc/PID/stat; see proc_pid_stat(5).
func read(pid int) (Info, error) {
	const state, parent, group, threads, startTime = 0, 1, 2, 17, 19
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Info{}, err
	}
	nameStart, nameEnd := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if nameStart < 0 || len(fields) <= startTime {
		return Info{}, errors.New("unreadable process status")
	}
	info := Info{
		Process:    lease.Process{PID: pid, Birth: bootID() + fields[startTime]},
		Name:       string(stat[nameStart+1 : nameEnd]),
		terminated: fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1",
	}
	info.Parent, _ = strconv.Atoi(fields[parent])
	info.InGroup, _ = strconv.Atoi(fields[group])
	return info, nil
}

func programOf(pid int) string {
	program, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
	return strings.TrimSuffix(program, " (deleted)")
}

func pids() iter.Seq[int] {
	return func(yield func(int) bool) {
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && !yield(pid) {
				return
			}
		}
	}
}

// awaitOne sleeps on a pidfd until the process exits, ctx is done, or a non-zero limit passes.
func awaitOne(ctx context.Context, p lease.Process, limit time.Duration) error {
	fd, err := unix.PidfdOpen(p.PID, unix.PIDFD_NONBLOCK)
	if errors.Is(err, unix.ESRCH) {
		return nil
	} else if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	if limit > 0 {
		_ = file.SetReadDeadline(time.Now().Add(limit)) // Read reports a file that cannot be polled
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	err = raw.Read(func(uintptr) bool { return !Alive(p) })
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}

// PeerOf returns who is at the other end of a unix socket.
func PeerOf(fd int) (Peer, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	return Peer{PID: int(credentials.Pid), UID: int(credentials.Uid)}, nil
}

// SharesPIDs reports whether pids mean the same to a process as they do to us.
func SharesPIDs(pid int) bool {
	ours, _ := os.Readlink("/proc/self/ns/pid")
	theirs, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/ns/pid")
	return pid > 0 && (err != nil || theirs == ours)
}
