package statedir

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Ready is what dosd writes to its --ready-fd once a daemon answers on the
// socket. Anything else is the reason that none does.
const Ready = "ready"

// Program returns the path of one of our programs: beside the running one, else on PATH.
func Program(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(name)
}

// StartDaemon runs dosd in a session of its own, and returns once a daemon
// answers on the socket. dosd settles a race with another by itself, and
// replaces an older one.
func (d Dir) StartDaemon() error {
	program, err := Program("dosd")
	if err != nil {
		return err
	}
	if err := d.Create(); err != nil {
		return err
	}
	log, err := os.OpenFile(d.Log(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	answer, ready, err := os.Pipe()
	if err != nil {
		return err
	}
	defer answer.Close()

	cmd := exec.Command(program, "--state-dir", string(d), "--ready-fd", "3")
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = "/", log, []*os.File{ready}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	ready.Close()
	if err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // only reaps it; the daemon's exit is in its log

	said, err := io.ReadAll(answer)
	switch cause := strings.TrimSpace(string(said)); {
	case err != nil || cause == Ready:
		return err
	case cause == "":
		return errors.New("it exited without a word; see " + d.Log())
	default:
		return errors.New(cause)
	}
}
