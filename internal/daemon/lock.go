package daemon

import (
	"cmp"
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

// turnstileName is the file that daemons lock while they contend for the state
// directory. A newer one holds it through a handover, so that the old clients
// cannot slip another old daemon in.
const turnstileName = "turnstile"

// lock takes the state directory's lock, which alone entitles a process to the
// store and the socket. It is on the directory, so no deleted file can split it.
func lock(dir statedir.Dir, policy rival) (*os.File, error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), lockPatience,
		fmt.Errorf("another process holds %s but does not answer on its socket", dir))
	defer cancel()
	turnstile, err := awaitLock(ctx, dir.File(turnstileName), os.O_CREATE, func() error { return nil })
	if err != nil {
		return nil, err
	}
	defer turnstile.Close()
	other := &client.Client{StateDir: string(dir), NoStart: true}
	defer other.Close()
	return awaitLock(ctx, string(dir), 0, func() error {
		if policy == outwait {
			return nil
		}
		// No answer means that it is starting or stopping, which the next round settles.
		if info, err := client.DaemonStatus.Call(ctx, other, client.None{}); err == nil {
			if info.Managed || policy == replaceIfOlder && !newer(version.String(), info.Version) {
				return fmt.Errorf("%w on %s (pid %d)", errAlreadyRunning, dir, info.PID)
			}
			_, _ = client.DaemonStop.Call(ctx, other, client.None{})
		}
		return nil
	})
}

// awaitLock opens and locks a path. While another has it, contend runs, and may give up with an error.
func awaitLock(ctx context.Context, path string, flags int, contend func() error) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|flags, 0o600)
	for err == nil {
		if err = os.NewSyscallError("flock", syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)); err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = cmp.Or(contend(), context.Cause(ctx))
			time.Sleep(lockRetry)
		}
	}
	file.Close()
	return nil, err
}

func newer(a, b string) bool { return a != b && semver.Compare(a, b) > 0 }
