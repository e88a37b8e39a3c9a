//go:build hosts && linux

package rig

import (
	"fmt"
	"strings"
	"time"
)

// Conversation is one chat with a host.
type Conversation struct {
	Host *Host
	Dir  string
	// ID is the host's id for it, as in hook events. It is known once a turn has reached the model.
	ID string

	machine *Machine
	session session
	process *process
	heard   strings.Builder
}

// session is a host's side of a conversation.
type session interface {
	// prompt starts a turn, and returns a test for the line of output that ends
	// it. Without one, the turn ends with the process.
	prompt(text string) (ends func(line output) bool)
	clear()
}

// Open starts a conversation in dir.
func (m *Machine) Open(host *Host, dir string) *Conversation {
	m.t.Helper()
	return m.open(&Conversation{Host: host, Dir: dir})
}

func (m *Machine) open(c *Conversation) *Conversation {
	c.machine = m
	c.session = c.Host.open(c)
	return c
}

// Reopen continues a closed or killed conversation in a new process.
func (c *Conversation) Reopen() *Conversation {
	return c.machine.open(&Conversation{Host: c.Host, Dir: c.Dir, ID: c.ID})
}

// Sibling starts another conversation in the same host process. Only [Codex] has them.
func (c *Conversation) Sibling(dir string) *Conversation {
	if c.Host != Codex {
		c.machine.t.Fatalf("%s has one conversation per process", c.Host.Name)
	}
	return c.machine.open(&Conversation{Host: c.Host, Dir: dir, process: c.process})
}

// Clear is /clear, after which the conversation has a new ID. Only [Claude] and [Codex] have it.
func (c *Conversation) Clear() { c.session.clear() }

// Close quits the host as a person would, and waits until it has gone.
func (c *Conversation) Close() { c.process.quit() }

// Kill ends the host and its process group with SIGKILL, and waits until it has
// gone. Called from [Do], it ends the turn.
func (c *Conversation) Kill() { c.process.kill() }

// Heard returns all that the host has told the model and its subagents so far:
// prompts, tool results, refusals and context, but none of the model's own words.
func (c *Conversation) Heard() string { return c.heard.String() }

// Output returns what the host's latest process has printed.
func (c *Conversation) Output() string { return c.process.transcript() }

// turn carries the model's questions to the test's goroutine.
type turn struct {
	questions chan question
	over      chan struct{}
}

type question struct {
	script *script
	news   string
	answer chan move
}

func (t *turn) ask(s *script, news string) move {
	q := question{s, news, make(chan move, 1)}
	select {
	case t.questions <- q:
	case <-t.over:
	}
	select {
	case reply := <-q.answer:
		return reply
	case <-t.over:
		return move{text: "Nothing more."}
	}
}

// Turn sends a prompt, plays the steps until the host ends the turn, and returns
// the part of [Conversation.Heard] that it added.
func (c *Conversation) Turn(steps ...Step) string {
	t := c.machine.t
	t.Helper()
	turn := &turn{questions: make(chan question), over: make(chan struct{})}
	defer close(turn.over)
	start := c.heard.Len()
	ends := c.session.prompt(c.machine.model.enrol(&script{turn: turn, steps: steps}))
	ended := c.process.watch(ends)
	for {
		select {
		case q := <-turn.questions:
			c.heard.WriteString(q.news)
			c.learnID()
			q.answer <- c.next(q.script)
		case sawEnd := <-ended:
			if !c.process.killed && (c.heard.Len() == start || !sawEnd && (ends != nil || c.process.err != nil)) {
				t.Fatalf("%s did not play the turn:\n%s", c.Host.Name, c.Output())
			}
			return c.Heard()[start:]
		case <-time.After(patience):
			t.Fatalf("%s is stuck:\n%s", c.Host.Name, c.Output())
		}
	}
}

// learnID waits for the first line in which the host names the conversation.
func (c *Conversation) learnID() {
	if c.ID == "" {
		c.ID = c.process.await(func(line output) bool { return line.conversation() != "" }, c.process.turnStart).conversation()
	}
}

// next returns the script's next move, running the callbacks on the way.
func (c *Conversation) next(s *script) move {
	tools := c.Host.protocol
	for len(s.pending) == 0 && len(s.steps) > 0 && !c.process.killed {
		step := s.steps[0]
		s.steps = s.steps[1:]
		switch {
		case step.callback != nil:
			step.callback()
		case step.subagent != nil:
			s.pending = tools.delegate(c.machine.model.enrol(&script{turn: s.turn, steps: step.subagent, isSubagent: true}))
		default:
			s.pending = step.moves(tools, c.Dir)
		}
	}
	// Gemini gives up on a model that repeats itself.
	reply := move{text: fmt.Sprintf("That is all for now (%d).", c.heard.Len())}
	if len(s.pending) > 0 {
		reply, s.pending = s.pending[0], s.pending[1:]
	}
	if s.isSubagent && reply.tool == "" {
		return tools.report(reply.text)
	}
	return reply
}

// headless is a host that runs one process per turn, reopening the conversation each time.
type headless struct {
	*Conversation
	argv func(prompt string) []string
}

func (h headless) prompt(text string) func(output) bool {
	h.process = h.machine.start(h.Dir, h.argv(text)...)
	h.process.stdin.Close()
	return nil
}

func (h headless) clear() { h.machine.t.Fatalf("%s has no /clear", h.Host.Name) }
