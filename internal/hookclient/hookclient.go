// Package hookclient is dos-hook: it hands a host's event to the daemon and
// prints the answer. It runs at every tool call, so it links next to nothing
// and leaves even its flags for the daemon to read. Whatever goes wrong, it
// has no opinion.
package hookclient

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"dosd/internal/hosts/silence"
	"dosd/internal/statedir"
	"dosd/internal/version"
)

const (
	patience     = time.Second
	stopPatience = 5 * time.Second
)

// Run answers one hook call and exits with code 0.
func Run(args []string) {
	verb, dialect := readArgs(args)
	var once sync.Once
	finish := func(reply []byte, warning string) {
		once.Do(func() {
			if len(reply) == 0 {
				reply = []byte(silence.Reply(verb, dialect, warning))
			}
			if len(reply) > 0 {
				_, _ = os.Stdout.Write(append(reply, '\n'))
			}
			if warning != "" {
				_, _ = os.Stderr.WriteString(warning + "\n")
			}
			os.Exit(0)
		})
	}
	defer func() { _ = recover(); finish(nil, "") }() // a panic exits 2, which hosts take for a denial

	if os.Getenv("DOS_HOOKS") == "off" {
		return
	}
	limit := patience
	if verb == "stop" {
		limit = stopPatience
	}
	time.AfterFunc(limit, func() { finish(nil, "") })
	event, err := readEvent(os.Stdin)
	if errors.Is(err, errTooLong) {
		finish(nil, "dosd did not check this call: "+err.Error())
	} else if err != nil {
		return
	}
	reply, err := ask(args, event)
	if err != nil {
		finish(nil, "dosd is not guarding this session: "+err.Error())
	}
	finish(reply, "")
}

// readArgs picks out what is needed to have no opinion in the host's own way.
func readArgs(args []string) (verb, dialect string) {
	for i, arg := range args {
		if i == 0 {
			verb = arg
		} else if args[i-1] == "--dialect" {
			dialect = arg
		} else if value, ok := strings.CutPrefix(arg, "--dialect="); ok {
			dialect = value
		}
	}
	return verb, dialect
}

// The daemon's replies to a call with id 1 start like this. See docs/protocol.md.
const (
	resultPrefix   = `{"jsonrpc":"2.0","id":1,"result":`
	errorPrefix    = `{"jsonrpc":"2.0","id":1,"error":`
	stoppingPrefix = errorPrefix + `{"code":-32001,`
	outdatedPrefix = errorPrefix + `{"code":-32002,`
)

// ask returns the daemon's reply for the host, starting or replacing the daemon if need be.
func ask(args []string, event []byte) ([]byte, error) {
	dir, err := statedir.Default()
	if err != nil {
		return nil, err
	}
	announced := version.String()
	for range 5 {
		var line []byte
		fd, err := dir.Connect()
		if err == nil {
			line = exchange(fd, request(announced, args, event))
		}
		if result, ok := bytes.CutPrefix(line, []byte(resultPrefix)); ok {
			return bytes.TrimPrefix(bytes.TrimSuffix(result, []byte("}\n")), []byte("null")), nil
		}
		switch {
		case statedir.NobodyListens(err):
			if err := dir.StartDaemon(); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		case bytes.HasPrefix(line, []byte(outdatedPrefix)):
			announced, _ = "", dir.StartDaemon() // if that fails, the old daemon is better than none
		case bytes.HasPrefix(line, []byte(stoppingPrefix)):
		case bytes.HasPrefix(line, []byte(errorPrefix)), bytes.Contains(line, []byte(`"id":null`)):
			_, _ = os.Stderr.Write(line) // for the host's debug log
			return nil, nil
		}
	}
	return nil, nil
}

func request(announced string, args []string, event []byte) []byte {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = silence.Quote(arg)
	}
	cwd, _ := syscall.Getwd() // the event names one too
	head := `{"jsonrpc":"2.0","id":1,"method":"hook","client":` + silence.Quote(announced) +
		`,"params":{"args":[` + strings.Join(quoted, ",") + `],"cwd":` + silence.Quote(cwd) +
		`,"run_id":` + silence.Quote(statedir.InheritedRun()) + `,"event":`
	return append(append([]byte(head), event...), "}}\n"...)
}

// exchange sends one line and returns the one that answers it, or nothing if the daemon went away.
func exchange(fd int, request []byte) (line []byte) {
	conn := os.NewFile(uintptr(fd), "dosd")
	defer conn.Close()
	_, _ = conn.Write(request) // a daemon that stopped reading says why
	for buffer := make([]byte, 4096); ; {
		n, err := conn.Read(buffer)
		if end := bytes.IndexByte(buffer[:n], '\n'); end >= 0 {
			return append(line, buffer[:end+1]...)
		}
		if line = append(line, buffer[:n]...); err != nil {
			return nil
		}
	}
}
