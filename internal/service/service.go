// Package service installs dosd's units in the user's systemd.
package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"

	"dosd/internal/durable"
	"dosd/internal/statedir"
	"dosd/systemd"
)

// Units lists the unit files that were written or removed.
type Units struct {
	Files []string `json:"files"`
}

var unitNames = []string{systemd.SocketName, systemd.ServiceName}

func unitDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "systemd", "user")
}

// Install writes and starts the units. stopDaemon stops the running daemon, if
// there is one; it is called only once systemd is known to be there.
func Install(ctx context.Context, stopDaemon func(context.Context) error) (units Units, err error) {
	dir, err := statedir.Default()
	if err != nil {
		return units, err
	}
	program, err := statedir.Program("dosd")
	if err != nil {
		return units, err
	}
	if !dir.HasShortSocket() || strings.ContainsFunc(program+string(dir), unicode.IsControl) {
		return units, fmt.Errorf("systemd cannot listen on %s; set %s to a shorter, plain path", dir.Socket(), statedir.Env)
	}
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return units, fmt.Errorf("%w; nothing was installed, and dosd still starts on demand", err)
	}
	if err := errors.Join(dir.Create(), os.MkdirAll(unitDir(), 0o755)); err != nil {
		return units, err
	}
	texts := systemd.Units(program, string(dir))
	for _, name := range unitNames {
		path := filepath.Join(unitDir(), name)
		if err := durable.WriteFile(path, []byte(texts[name])); err != nil {
			return units, err
		}
		if err := os.Chmod(path, 0o644); err != nil {
			return units, err
		}
		units.Files = append(units.Files, path)
	}
	if err := errors.Join(systemctl(ctx, "daemon-reload"), systemctl(ctx, "stop", systemd.SocketName, systemd.ServiceName), stopDaemon(ctx)); err != nil {
		return units, err
	}
	if err := systemctl(ctx, "enable", "--now", systemd.SocketName); err != nil {
		return units, err
	}
	return units, systemctl(ctx, "start", systemd.ServiceName)
}

// Uninstall stops and removes the units. The store is untouched.
func Uninstall(ctx context.Context) (Units, error) {
	units := Units{Files: []string{}}
	for _, name := range unitNames {
		path := filepath.Join(unitDir(), name)
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if err := systemctl(ctx, "disable", "--now", name); err != nil {
			return units, err
		}
		units.Files = append(units.Files, path)
	}
	for _, path := range units.Files {
		if err := os.Remove(path); err != nil {
			return units, err
		}
	}
	if len(units.Files) == 0 {
		return units, nil
	}
	return units, systemctl(ctx, "daemon-reload")
}

func systemctl(ctx context.Context, args ...string) error {
	out, err := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("systemctl --user %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(out))
	}
	return nil
}
