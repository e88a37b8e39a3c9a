//go:build hosts && linux

package rig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The test binary runs three times: outside, as the namespaces' init, and as the tests.
const (
	stageVariable = "DOSD_RIG_STAGE"
	initStage     = "init"
	testStage     = "test"
)

// Main runs the tests where the only network is loopback and no process can
// outlive them. It does not return.
func Main(m *testing.M) { MainWith(m.Run) }

// MainWith is [Main] for a package with its own set-up, which run does once, inside, around m.Run.
func MainWith(run func() int) {
	var code int
	var err error
	switch os.Getenv(stageVariable) {
	case initStage:
		code, err = runInit()
	case testStage:
		if err = checkIsolated(); err == nil {
			code = run()
		}
	default:
		code, err = enterNamespaces()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

func self(stage string) (*exec.Cmd, error) {
	program, err := os.Executable()
	cmd := exec.Command(program, os.Args[1:]...)
	cmd.Env = append(os.Environ(), stageVariable+"="+stage)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd, err
}

func enterNamespaces() (int, error) {
	cmd, err := self(initStage)
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread() // Pdeathsig follows the thread.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS,
		Pdeathsig:  unix.SIGKILL,
	}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, fmt.Errorf("cannot create namespaces: %w", err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// runInit reaps orphans, such as a daemon that a hook started, so that the dead do not linger as zombies.
func runInit() (int, error) {
	if os.Getpid() != 1 {
		return 0, errors.New(stageVariable + " is set outside the namespaces")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return 0, fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return 0, fmt.Errorf("mounting /proc: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return 0, fmt.Errorf("raising loopback: %w", err)
	}
	tests, err := self(testStage)
	if err != nil {
		return 0, err
	}
	if err := tests.Start(); err != nil {
		return 0, err
	}
	for {
		var status unix.WaitStatus
		if pid, err := unix.Wait4(-1, &status, 0, nil); pid == tests.Process.Pid {
			return status.ExitStatus(), nil
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		}
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func checkIsolated() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("refusing to run hosts with network interface %s up", i.Name)
		}
	}
	return err
}
