package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/mod/semver"

	"dosd/client"
	"dosd/internal/statedir"
	"dosd/internal/version"
)

var errAlreadyRunning = errors.New("another dosd is already running")

const (
	lockPatience = 15 * time.Second
	lockRetry    = 5 * time.Millisecond
)

// rival is how to treat a daemon that holds the lock.
type rival int

const (
	replaceIfOlder rival = iota
	replace
	// outwait is for when its socket is already ours, which makes it leave by itself.
	outwait
)

// lock takes the state directory's lock, which alone entitles a process to the
// store and the socket. It is on the directory, so no deleted file can split it.
func lock(dir statedir.Dir, policy rival) (*os.File, error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	file, err := os.Open(string(dir))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	other := &client.Client{StateDir: string(dir), NoStart: true}
	defer other.Close()
	for ctx.Err() == nil {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return file, os.NewSyscallError("flock", err)
		}
		if policy != outwait {
			// No answer means that it is starting or stopping, which the next round settles.
			if info, err := client.DaemonStatus.Call(ctx, other, client.None{}); err == nil {
				if info.Managed || policy == replaceIfOlder && !newer(version.String(), info.Version) {
					file.Close()
					return nil, fmt.Errorf("%w on %s (pid %d)", errAlreadyRunning, dir, info.PID)
				}
				_, _ = client.DaemonStop.Call(ctx, other, client.None{})
			}
		}
		time.Sleep(lockRetry)
	}
	file.Close()
	return nil, fmt.Errorf("another process holds %s but does not answer on its socket", dir)
}

func newer(a, b string) bool { return a != b && semver.Compare(a, b) > 0 }
