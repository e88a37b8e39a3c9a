package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os/exec"
	"slices"
	"strings"
	"time"

	"dosd/client"
	"dosd/internal/supervise"
	"dosd/kernel/lab"
)

const (
	standardTimeout = 10 * time.Minute
	// shownBytes of each stream are returned, and keptBytes recorded.
	shownBytes = 16 << 10
	keptBytes  = 4 << 10
	tickEvery  = time.Second
)

// Running is the parameters of every verb that runs a command.
type Running struct {
	Timeout client.Duration `json:"timeout,omitempty" help:"Kill it after this long, such as 30s; default 10m."`
	DryRun  bool            `json:"dry_run,omitempty" help:"Say what would happen; run and change nothing."`
}

// Limit returns how long the verb's commands may take.
func (r Running) Limit() time.Duration { return cmp.Or(time.Duration(r.Timeout), standardTimeout) }

var errTimeout = errors.New("the timeout passed")

// follow runs a recipe in a directory. A command that cannot start, a setup that
// fails and a caller that gives up are errors, since they say nothing of the files.
func (s *site) follow(ctx context.Context, recipe lab.Recipe, dir string, limit time.Duration) (lab.Outcome, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	if len(recipe.Setup) > 0 {
		setup, err := s.run(ctx, recipe.Setup, dir)
		if err != nil {
			return setup, err
		} else if !setup.Passed() {
			return setup, fmt.Errorf("the setup `%s` %s: %s", recipe.Setup, setup.Verdict(), setup.Excerpt(nil))
		}
	}
	return s.run(ctx, recipe.Command, dir)
}

func (s *site) run(ctx context.Context, command lab.Command, dir string) (o lab.Outcome, err error) {
	stdout, stderr := tail{digest: sha256.New()}, tail{digest: sha256.New()}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), leadsElsewhere), "DOS_LAB_CHECKOUT="+s.here.checkout())
	defer s.keepTicking(ctx, command)()
	started := time.Now()
	if o.ExitCode, err = supervise.RunQuietly(ctx, cmd); err != nil {
		if len(command) == 1 && strings.ContainsAny(command[0], " |;&") {
			err = fmt.Errorf("%w; a command is a list of arguments, so for a shell's syntax use sh -c", err)
		}
		return o, err
	}
	if o.TimedOut = errors.Is(context.Cause(ctx), errTimeout); ctx.Err() != nil && !o.TimedOut {
		return o, fmt.Errorf("`%s` was stopped, and is not recorded: %w", command, context.Cause(ctx))
	}
	o.DurationMS, o.Stdout, o.Stderr = time.Since(started).Milliseconds(), string(stdout.end), string(stderr.end)
	o.Digest = fmt.Sprintf("%x", sha256.Sum256(stderr.digest.Sum(stdout.digest.Sum(nil))))
	return o.Clipped(shownBytes), nil
}

// leadsElsewhere reports whether a variable would point a command back at the user's repository.
func leadsElsewhere(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "DISPATCH_WORKSPACE"}, name)
}

// keepTicking reports that a command runs, at once and then until stop is called.
func (s *site) keepTicking(ctx context.Context, command lab.Command) (stop func()) {
	if s.Tick == nil {
		return func() {}
	}
	ticker, done := time.NewTicker(tickEvery), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			s.Tick(ctx, fmt.Sprintf("running %.80s", command))
			select {
			case <-ticker.C:
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// tail keeps the digest of a stream, and of its end more than is shown, if there is more.
type tail struct {
	digest hash.Hash
	end    []byte
}

func (t *tail) Write(data []byte) (int, error) {
	if t.end = append(t.end, data...); len(t.end) > 4*shownBytes {
		t.end = append(t.end[:0], t.end[len(t.end)-2*shownBytes:]...)
	}
	return t.digest.Write(data)
}
