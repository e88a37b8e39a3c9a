package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// ErrUnknownRef is returned for a name that git does not resolve to one object.
var ErrUnknownRef = errors.New("unknown ref")

var errAmbiguous = errors.New("it is ambiguous")

const (
	// catFileIdle is how long an unused cat-file process is kept.
	catFileIdle = time.Minute
	maxName     = 8192
)

// Resolve returns the id of the commit that rev names right now. A warm call spawns nothing.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, kind, err := r.lookup(ctx, rev)
	if err == nil && kind == "tag" {
		id, kind, err = r.lookup(ctx, id+"^{}")
	}
	if err == nil && kind != "commit" {
		return "", fmt.Errorf("%w %q: it names a %s, not a commit", ErrUnknownRef, rev, kind)
	}
	return id, err
}

// Head returns the commit at HEAD, or "" before the first commit.
func (r *Repo) Head(ctx context.Context) (string, error) {
	return r.Tip(ctx, "HEAD")
}

// Tip returns the commit at a ref, or "" if there is no such ref.
func (r *Repo) Tip(ctx context.Context, ref string) (string, error) {
	return orEmpty(r.Resolve(ctx, ref))
}

// HasObject reports whether any object's id starts with prefix.
func (r *Repo) HasObject(ctx context.Context, prefix string) (bool, error) {
	id, _, err := r.lookup(ctx, prefix)
	if errors.Is(err, errAmbiguous) {
		return true, nil
	}
	id, err = orEmpty(id, err)
	return id != "", err
}

// BlobAt returns the id of the object at path in commit, or "" if there is none.
func (r *Repo) BlobAt(ctx context.Context, commit, path string) (string, error) {
	if strings.ContainsAny(path, "\r\n") { // cat-file reads lines
		out, err := r.Output(ctx, "rev-parse", "--quiet", "--verify", commit+":"+path)
		if SaidNo(err) {
			return "", nil
		}
		return strings.TrimSpace(string(out)), err
	}
	id, _, err := r.lookup(ctx, commit+":"+path)
	return orEmpty(id, err)
}

func orEmpty(id string, err error) (string, error) {
	if errors.Is(err, ErrUnknownRef) {
		return "", nil
	}
	return id, err
}

// Close ends the long-lived process. A later question starts another.
func (r *Repo) Close() {
	r.objects.turn <- struct{}{}
	r.objects.stop()
	<-r.objects.turn
}

// catFile is a long-lived `git cat-file --batch-check`. It rereads refs for
// every question and rescans packs on a miss, so its answers are never stale.
type catFile struct {
	turn   chan struct{} // holds a value while the fields below are in use
	cmd    *exec.Cmd
	in     io.WriteCloser
	pipe   io.Closer
	out    *bufio.Reader
	stderr bytes.Buffer
	idle   *time.Timer
}

func (r *Repo) lookup(ctx context.Context, name string) (id, kind string, err error) {
	if name == "" || len(name) > maxName || strings.ContainsAny(name, "\x00\r\n") {
		return "", "", fmt.Errorf("%w %.80q", ErrUnknownRef, name)
	}
	c := &r.objects
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return "", "", fmt.Errorf("git did not answer: %w", context.Cause(ctx))
	}
	line, err := c.ask(ctx, r, name)
	if err != nil && ctx.Err() == nil {
		// Git dies on some names, such as @{upstream} with none set. If a new
		// process dies too, yet can answer for HEAD, the name is at fault.
		if line, err = c.ask(ctx, r, name); err != nil {
			if _, probe := c.ask(ctx, r, "HEAD"); probe == nil {
				return "", "", fmt.Errorf("%w %q: %w", ErrUnknownRef, name, err)
			}
		}
	}
	if err != nil {
		return "", "", err
	}
	switch answer := strings.Fields(line); answer[len(answer)-1] {
	case "commit", "tag", "tree", "blob", "submodule":
		return answer[0], answer[len(answer)-1], nil
	case "ambiguous":
		return "", "", fmt.Errorf("%w %q: %w", ErrUnknownRef, name, errAmbiguous)
	}
	return "", "", fmt.Errorf("%w %q", ErrUnknownRef, name)
}

func (c *catFile) ask(ctx context.Context, r *Repo, name string) (string, error) {
	if c.cmd == nil {
		if err := c.start(r); err != nil {
			return "", fmt.Errorf("cannot run git in %s: %w", r.gitDir, err)
		}
	}
	c.idle.Reset(catFileIdle)
	pipe := c.pipe
	unwatch := context.AfterFunc(ctx, func() { pipe.Close() })
	_, _ = io.WriteString(c.in, name+"\n") // a dead process shows in the read
	line, err := c.out.ReadString('\n')
	if !unwatch() {
		c.stop()
		return "", fmt.Errorf("git did not answer: %w", context.Cause(ctx))
	}
	if err != nil || strings.TrimSpace(line) == "" {
		c.stop()
		return "", fmt.Errorf("git cat-file: %s", bytes.TrimSpace(c.stderr.Bytes()))
	}
	return line, nil
}

func (c *catFile) start(r *Repo) error {
	cmd := r.Command(context.Background(), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	c.stderr.Reset()
	cmd.Stderr = &c.stderr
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
	c.cmd, c.in, c.pipe, c.out = cmd, in, out, bufio.NewReader(out)
	c.idle = time.AfterFunc(catFileIdle, r.Close)
	return nil
}

func (c *catFile) stop() {
	if c.cmd == nil {
		return
	}
	c.idle.Stop()
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait() // reaps it; the status of a killed process says nothing
	c.cmd = nil
}
