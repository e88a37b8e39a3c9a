package wiring

import (
	"fmt"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"dosd/internal/hosts"
	"dosd/internal/hosts/silence"
)

const (
	stateVariable = "DOSD_STATE_DIR"
	// onPathBranch is in every hook command that we write, and so tells them from the person's own.
	onPathBranch = "; command -v dos-hook >/dev/null && exec dos-hook "
)

// shellWords are the installation's paths, quoted for a shell.
type shellWords struct {
	dos, hook string
	// export pins the state directory, and ends with && unless it is empty.
	export string
}

func (o Options) shellWords() (w shellWords, err error) {
	if w.dos, err = quote(filepath.Join(o.BinDir, "dos")); err != nil {
		return w, err
	}
	if w.hook, err = quote(filepath.Join(o.BinDir, "dos-hook")); err != nil || o.StateDir == "" {
		return w, err
	}
	dir, err := quote(o.StateDir)
	w.export = "export " + stateVariable + "=" + dir + " && "
	return w, err
}

// quote keeps each $ apart from what follows it, because hosts expand $NAME in
// their settings before any shell sees the quotes.
func quote(path string) (string, error) {
	pieces := strings.Split(path, "$")
	for i, piece := range pieces {
		var err error
		if pieces[i], err = syntax.Quote(piece, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("path %q cannot go in a hook command: %w", path, err)
		}
	}
	return strings.Join(pieces, "'$'"), nil
}

// hookCommand runs this installation's dos-hook, else a teammate's from PATH,
// else passes. It uses only builtins before the exec, and no variables.
func (w shellWords) hookCommand(host *hosts.Host, event hosts.Event) string {
	args := event.Verb() + " --dialect " + host.Name
	pass := "exit 0"
	if reply := silence.Reply(event.Verb(), host.Name, ""); reply != "" {
		pass = "echo '" + reply + "'"
	}
	return fmt.Sprintf("test -x %s && %sexec %[1]s %[3]s%s%[3]s; %[5]s", w.hook, w.export, args, onPathBranch, pass)
}

func isOurs(command string) bool { return strings.Contains(command, onPathBranch) }

// isOriginals reports whether the command is one that DOS 0.26 installs.
func isOriginals(command string) bool { return strings.HasPrefix(command, "dos hook ") }

func (o Options) serverCommand() string { return filepath.Join(o.BinDir, "dos-mcp") }

func isOurServer(command string) bool {
	return filepath.IsAbs(command) && filepath.Base(command) == "dos-mcp"
}
