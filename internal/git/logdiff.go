package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// TreeChange is one path that a commit changed. A rename is a deletion and an addition.
type TreeChange struct {
	Path string
	// Before and After are object ids, empty where the path does not exist.
	Before, After string
}

// DiffPair asks what Commit changed against Parent, which is empty for a root commit.
type DiffPair struct{ Commit, Parent string }

// Differ is a long-lived `git diff-tree --stdin`. It is safe for concurrent use.
type Differ struct {
	repo   *Repo
	turn   chan struct{} // holds a value while the fields below are in use
	cmd    *exec.Cmd
	in     io.Writer
	pipe   io.Closer
	out    *bufio.Reader
	stderr bytes.Buffer
	idle   *time.Timer
}

// endOfBatch is no object id, so diff-tree echoes it and flushes its output.
const endOfBatch = "#\n"

// NewDiffer returns a Differ whose process starts at the first question and
// ends after a minute without one.
func NewDiffer(repo *Repo) *Differ {
	return &Differ{repo: repo, turn: make(chan struct{}, 1)}
}

// Changes returns what each pair changed. With no pairs it only starts the process.
func (d *Differ) Changes(ctx context.Context, pairs ...DiffPair) ([][]TreeChange, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, fmt.Errorf("git diff-tree did not answer: %w", context.Cause(ctx))
	}
	reused := d.cmd != nil
	changes, err := d.ask(ctx, pairs)
	if err != nil && reused && ctx.Err() == nil {
		return d.ask(ctx, pairs) // the old process may have been killed, or have outlived its repository
	}
	return changes, err
}

// Close ends the process. A later question starts another.
func (d *Differ) Close() {
	d.turn <- struct{}{}
	d.stop()
	<-d.turn
}

func (d *Differ) ask(ctx context.Context, pairs []DiffPair) ([][]TreeChange, error) {
	if d.cmd == nil {
		if err := d.start(); err != nil {
			return nil, fmt.Errorf("cannot run git in %s: %w", d.repo.gitDir, err)
		}
	}
	d.idle.Reset(catFileIdle)
	if len(pairs) == 0 {
		return nil, nil
	}
	var request bytes.Buffer
	for _, pair := range pairs {
		request.WriteString(strings.TrimSpace(pair.Commit+" "+pair.Parent) + "\n")
	}
	request.WriteString(endOfBatch)
	in, pipe := d.in, d.pipe
	send := func() { _, _ = request.WriteTo(in) } // a dead process shows in the read
	if len(pairs) == 1 {
		send()
	} else {
		go send() // git stops reading while its answers go unread
	}
	unwatch := context.AfterFunc(ctx, func() { pipe.Close() })
	changes, err := readChanges(d.out, pairs)
	if !unwatch() || err != nil {
		d.stop()
	}
	return changes, streamError(ctx, "diff-tree", &d.stderr, err)
}

// readChanges parses one batch: each commit's id, then its raw diff.
func readChanges(out *bufio.Reader, pairs []DiffPair) ([][]TreeChange, error) {
	field := func() (string, error) {
		text, err := out.ReadString(0)
		return strings.TrimSuffix(text, "\x00"), err
	}
	changes := make([][]TreeChange, 0, len(pairs))
	for {
		next, err := out.Peek(1)
		if err != nil {
			return nil, err
		}
		if next[0] == endOfBatch[0] {
			break
		}
		text, err := field()
		if err != nil {
			return nil, err
		}
		switch raw, at := strings.Fields(text), len(changes); {
		case at < len(pairs) && text == pairs[at].Commit:
			changes = append(changes, nil)
		case at > 0 && len(raw) == 5: // :mode mode before after status
			path, err := field()
			if err != nil {
				return nil, err
			}
			changes[at-1] = append(changes[at-1], TreeChange{Path: path, Before: unlessZero(raw[2]), After: unlessZero(raw[3])})
		default:
			return nil, fmt.Errorf("unexpected output %.80q", text)
		}
	}
	if len(changes) < len(pairs) {
		return nil, fmt.Errorf("cannot read commit %s", pairs[len(changes)].Commit)
	}
	_, err := out.Discard(len(endOfBatch))
	return changes, err
}

func unlessZero(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

func (d *Differ) start() error {
	cmd := d.repo.historyCommand(context.Background(),
		"diff-tree", "--stdin", "-r", "-z", "--root", "--always", "--no-renames", "--ignore-submodules=none")
	d.stderr.Reset()
	cmd.Stderr = &d.stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	d.cmd, d.in, d.pipe, d.out = cmd, in, out, bufio.NewReader(out)
	d.idle = time.AfterFunc(catFileIdle, d.Close)
	return nil
}

func (d *Differ) stop() {
	if d.cmd == nil {
		return
	}
	d.idle.Stop()
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait() // reaps it; the status of a killed process says nothing
	d.cmd = nil
}
