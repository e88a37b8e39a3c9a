package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"dosd/test/world"
)

func TestSocketActivationTakesOverFromADaemonOnDemand(t *testing.T) {
	w := newWorld(t)
	kept := acquire(w, "keeper", "src")
	socket := daemonInfo(w).Socket
	notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: filepath.Join(w.Home, "notify")})
	check(t, err)
	defer notices.Close()
	check(t, notices.SetDeadline(time.Now().Add(time.Minute)))
	awaitNotice := func(notice string) {
		t.Helper()
		for buffer, size := make([]byte, 256), 0; string(buffer[:size]) != notice; {
			size, err = notices.Read(buffer)
			check(t, err)
		}
	}

	service := start(t, w.Command("systemd-socket-activate", "--listen", socket, "--setenv=HOME", "--setenv=GORACE",
		"--setenv=NOTIFY_SOCKET="+notices.LocalAddr().String(), "--setenv=WATCHDOG_USEC=200000", filepath.Join(world.BinDir, "dosd")))
	wantIn(t, service.line(), "Listening on")
	w.Dos(0, "lease", "renew", "--owner", "keeper", kept.LeaseID)
	for _, notice := range []string{"READY=1", "WATCHDOG=1", "WATCHDOG=1"} {
		awaitNotice(notice)
	}
	info := daemonInfo(w)
	want(t, "pid", info.PID, service.Process.Pid)
	want(t, "managed", info.Managed, true)

	check(t, service.Process.Signal(syscall.SIGTERM))
	awaitNotice("STOPPING=1")
	service.finish(0)
	_, err = os.Stat(socket)
	want(t, "systemd's socket is left to it", err, nil)
	want(t, "holders", holders(w), "keeper")
}

func TestServiceInstall(t *testing.T) {
	w := newWorld(t)
	w.StateDir = filepath.Join(w.Home, "my 100% $tate")
	w.Env = append(w.Env, "DOSD_STATE_DIR="+w.StateDir)
	t.Cleanup(func() { world.Signal(w.StateDir, syscall.SIGTERM) })
	standIn(w, "systemctl", `[ -e ~/bus ] || { echo Failed to connect to bus; exit 1; }; echo "$*" >>~/bus`)
	units := filepath.Join(w.Home, ".config", "systemd", "user")
	installed := func() int { entries, _ := os.ReadDir(units); return len(entries) }
	acquire(w, "keeper", "src")

	wantIn(t, w.Run(w.Command("dos", "service", "install")).Stderr, "Failed to connect to bus", "nothing was installed")
	want(t, "units without systemd", installed(), 0)
	w.Dos(0, "daemon", "status")

	bus := filepath.Join(w.Home, "bus")
	check(t, os.WriteFile(bus, nil, 0o644))
	w.Dos(0, "service", "install")
	w.Dos(1, "daemon", "status")
	verify := w.Command("systemd-analyze", "--user", "verify", filepath.Join(units, "dosd.socket"), filepath.Join(units, "dosd.service"))
	verify.Env = append(verify.Env, "XDG_RUNTIME_DIR="+t.TempDir())
	want(t, "systemd-analyze", w.Run(verify), world.Result{})

	w.Dos(0, "service", "uninstall")
	want(t, "units left", installed(), 0)
	want(t, "a second uninstall", w.Dos(0, "service", "uninstall"), "nothing is installed")
	calls, err := os.ReadFile(bus)
	check(t, err)
	wantIn(t, strings.ReplaceAll(string(calls), "--user ", ""), "enable --now dosd.socket\nstart dosd.service\ndisable --now dosd.socket\ndisable --now dosd.service\n")
	want(t, "holders", holders(w), "keeper")
}
