// Package quickstart plays dosd's story with the installed programs, in a
// throwaway repository and state directory. Every answer shown is a real one,
// and the play fails if one is not what the story says.
package quickstart

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"dosd/client"
	"dosd/internal/mcpcall"
	"dosd/internal/phrase"
	"dosd/internal/proc"
	"dosd/internal/statedir"
	"dosd/kernel"
)

// Scene is a heading, or one action and its answer.
type Scene struct {
	Title  string   `json:"title,omitempty"`
	Actor  string   `json:"actor,omitempty"`
	Action string   `json:"action,omitempty"`
	Output []string `json:"output,omitempty"`
}

// stage is the throwaway world. After the first failure every action does nothing.
type stage struct {
	ctx        context.Context
	home, repo string
	env        []string
	programs   map[string]string
	show       func(Scene)
	scenes     []Scene
	agents     []*agent
	err        error
}

// Play runs the story, showing each scene as it happens, and leaves nothing behind.
func Play(ctx context.Context, show func(Scene)) ([]Scene, error) {
	ctx, unsubscribe := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer unsubscribe()
	home, err := os.MkdirTemp("", "dos-quickstart-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	s := &stage{ctx: ctx, home: home, repo: filepath.Join(home, "shop"), programs: map[string]string{}, show: show}
	for _, name := range []string{"dos", "dos-hook", "git"} {
		if s.programs[name], err = statedir.Program(name); err != nil {
			return nil, err
		}
	}
	s.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, statedir.Env + "=" + s.stateDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=quickstart", "GIT_AUTHOR_EMAIL=quickstart@example.invalid",
		"GIT_COMMITTER_NAME=quickstart", "GIT_COMMITTER_EMAIL=quickstart@example.invalid",
	}
	defer s.strike()
	s.fail(os.Mkdir(s.repo, 0o700))
	story(s)
	return s.scenes, s.err
}

func (s *stage) stateDir() string { return filepath.Join(s.home, "state") }

func (s *stage) strike() {
	for _, a := range s.agents {
		a.kill()
	}
	s.killDaemon()
}

// killDaemon sends SIGKILL to this stage's own daemon, and waits until it is gone.
func (s *stage) killDaemon() {
	ctx := context.WithoutCancel(s.ctx)
	daemon := client.Client{StateDir: s.stateDir(), NoStart: true}
	defer daemon.Close()
	if info, err := client.DaemonStatus.Call(ctx, &daemon, client.None{}); err == nil {
		if process, err := proc.Find(info.PID); err == nil && syscall.Kill(info.PID, syscall.SIGKILL) == nil {
			proc.AwaitExit(ctx, process.Process)
		}
	}
}

func (s *stage) fail(err error) {
	if s.err == nil && err != nil {
		s.err = fmt.Errorf("quickstart: %w", err)
	}
}

func (s *stage) add(scene Scene) {
	if s.err == nil {
		s.scenes = append(s.scenes, scene)
		s.show(scene)
	}
}

func (s *stage) title(text string) { s.add(Scene{Title: text}) }

// expect shows an action's answer, and fails unless it holds each of the wanted texts.
func (s *stage) expect(actor, action, answer string, wanted ...string) {
	scene := Scene{Actor: actor, Action: action}
	for line := range strings.Lines(answer) {
		scene.Output = append(scene.Output, strings.TrimRight(line, "\n"))
	}
	s.add(scene)
	for _, want := range wanted {
		if !strings.Contains(answer, want) {
			s.fail(fmt.Errorf("the answer to %q lacks %q", action, want))
		}
	}
}

func (s *stage) write(path, content string) {
	path = filepath.Join(s.repo, path)
	s.fail(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

// job is a program to run.
type job struct {
	Argv  []string `json:"argv"`
	Stdin string   `json:"stdin"`
}

func (s *stage) job(stdin string, argv ...string) job {
	return job{Argv: append([]string{s.programs[argv[0]]}, argv[1:]...), Stdin: stdin}
}

// run returns all that a job printed. Its exit code is left to show in that.
func (j job) run(ctx context.Context, dir string, env []string) string {
	cmd := exec.CommandContext(ctx, j.Argv[0], j.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, env, strings.NewReader(j.Stdin)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err.Error()
	}
	return string(out)
}

// quietly runs a program as the person, showing nothing.
func (s *stage) quietly(argv ...string) string {
	if s.fail(context.Cause(s.ctx)); s.err != nil {
		return ""
	}
	return s.job("", argv...).run(s.ctx, s.repo, s.env)
}

// person runs a command line as the person would.
func (s *stage) person(argv []string, wanted ...string) {
	s.expect("you", commandLine(argv), s.quietly(argv...), wanted...)
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = phrase.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// askStatus calls dos_status through a real dos-mcp, and returns its interpretation.
func (s *stage) askStatus(run string) string {
	status, err := mcpcall.Call[kernel.Status](s.ctx, s.env, "dos_status", client.StatusParams{Origin: client.Origin{Workspace: s.repo}, RunID: run})
	s.fail(err)
	return status.Interpretation
}
