//go:build hosts && linux

package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// protocol is one vendor's model API and its host's tools.
type protocol interface {
	// respond writes the model's reply. id is new each time.
	respond(w http.ResponseWriter, r *request, id int, m move)

	write(path, content string) []move
	edit(path, old, replacement string) []move
	shell(command string) move
	mcp(tool string, arguments object) move
	// delegate starts a subagent with the prompt and waits for it, and report is that subagent's last move.
	delegate(prompt string) []move
	report(text string) move
}

// model serves all three APIs. Each prompt carries a script's number, by which
// a request finds the turn that waits to answer it.
type model struct {
	url string

	mu      sync.Mutex
	scripts []*script
	replies int
}

// script is what remains for one agent to do in one turn.
type script struct {
	turn       *turn
	steps      []Step
	pending    []move
	isSubagent bool
}

// request holds what matters of a request to any of the APIs.
type request struct {
	Model    string    `json:"model"`
	Tools    []any     `json:"tools"`
	Messages []message `json:"messages"`
	Input    []message `json:"input"`
	Contents []message `json:"contents"`
	Stream   bool      `json:"stream"`
}

type message object

func newModel(t *testing.T) *model {
	m := &model{}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.serve(anthropic{}))
	mux.Handle("POST /v1/responses", m.serve(responses{}))
	mux.Handle("POST /v1beta/models/", m.serve(google{}))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

var scriptNumber = regexp.MustCompile(`rig-script-(\d+)`)

// enrol returns the prompt that makes the model play a script.
func (m *model) enrol(s *script) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, s)
	return fmt.Sprintf("Do the task rig-script-%d.", len(m.scripts)-1)
}

// scriptFor returns the newest script that a prompt in the request names, and an id for the reply.
func (m *model) scriptFor(messages []message) (s *script, id int) {
	newest := -1
	for _, message := range messages {
		for _, match := range scriptNumber.FindAllStringSubmatch(message.prompt(), -1) {
			number, _ := strconv.Atoi(match[1])
			newest = max(newest, number)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies++
	if newest >= 0 && newest < len(m.scripts) {
		s = m.scripts[newest]
	}
	return s, m.replies
}

// aside answers requests that are no part of a turn. It is what Gemini's check for loops wants to hear.
const aside = `{"unproductive_state_analysis":"none","unproductive_state_confidence":0}`

func (m *model) serve(api protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body request
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		body.Stream = body.Stream || r.URL.Query().Get("alt") == "sse"
		messages := slices.Concat(body.Messages, body.Input, body.Contents)
		s, id := m.scriptFor(messages)
		reply := move{text: aside}
		if s != nil && len(body.Tools) > 0 {
			reply = s.turn.ask(s, news(messages))
		}
		api.respond(w, &body, id, reply)
	}
}

func (m message) field(name string) string {
	text, _ := m[name].(string)
	return text
}

func (m message) isModels() bool {
	return m.field("role") == "assistant" || m.field("role") == "model" || strings.HasSuffix(m.field("type"), "_call")
}

// prompt returns what a message tells an agent, leaving out tool results, which may quote a subagent's prompt.
func (m message) prompt() string {
	if m.isModels() {
		return ""
	}
	texts := []string{m.field("content")}
	blocks, _ := cmp.Or(m["content"], m["parts"]).([]any)
	for _, block := range blocks {
		if block, ok := block.(object); ok {
			texts = append(texts, message(block).field("text"), message(block).field("encrypted_content"))
		}
	}
	return strings.Join(texts, "\n")
}

// news returns all the text that the host has added since the model last spoke.
func news(messages []message) string {
	var text strings.Builder
	for _, message := range messages {
		if message.isModels() {
			text.Reset()
		} else {
			collect(&text, object(message))
		}
	}
	return text.String()
}

func collect(text *strings.Builder, value any) {
	switch value := value.(type) {
	case string:
		text.WriteString(value + "\n")
	case []any:
		for _, element := range value {
			collect(text, element)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			collect(text, value[key])
		}
	}
}

// sendEvents writes server-sent events, each named by its type if it has one.
func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func sendJSON(w http.ResponseWriter, v object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(v))
}
