package hosts

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
)

// The end of a transcript is read in a window that grows until it holds enough messages.
const (
	firstWindow = 64 << 10
	lastWindow  = 16 << 20
)

// LastMessages returns up to n of the agent's last texts in a JSONL transcript,
// oldest first. It looks no further than 16 MiB from the end, and skips lines that it cannot read.
func LastMessages(transcriptPath string, n int) ([]string, error) {
	// Opening a pipe would otherwise wait for a writer.
	file, err := os.OpenFile(transcriptPath, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("transcript %s is not a regular file", transcriptPath)
	}
	for window := int64(firstWindow); ; window *= 16 {
		tail := make([]byte, min(window, info.Size()))
		read, err := file.ReadAt(tail, info.Size()-int64(len(tail)))
		if err != nil && err != io.EOF {
			return nil, err
		}
		if texts := lastTexts(tail[:read], n); len(texts) >= n || window >= min(info.Size(), lastWindow) {
			return texts, nil
		}
	}
}

func lastTexts(tail []byte, n int) []string {
	var texts []string
	for len(tail) > 0 && len(texts) < n {
		start := bytes.LastIndexByte(tail, '\n')
		if text := as[record](tail[start+1:]).agentText(); strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
		tail = tail[:max(start, 0)]
	}
	slices.Reverse(texts)
	return texts
}

// record is a line of any host's transcript.
type record struct {
	Type    string `json:"type"`
	Role    string `json:"role"`
	Content view   `json:"content"`
	// Claude Code and Cursor nest the message under one name, and Codex under another.
	Message *record `json:"message"`
	Payload *record `json:"payload"`
}

func (r record) agentText() string {
	for _, message := range []*record{r.Message, r.Payload, &r} {
		if message != nil && len(message.Content) > 0 && (r.isAgents() || message.isAgents()) {
			return textOf(message.Content)
		}
	}
	return ""
}

func (r record) isAgents() bool {
	return r.Role == "assistant" || r.Type == "gemini" || r.Type == "PLANNER_RESPONSE"
}

// textOf reads content that is a string or a list of blocks.
func textOf(content view) string {
	if content[0] == '"' {
		return as[string](content)
	}
	var texts []string
	for _, block := range as[[]struct {
		Text    string `json:"text"`
		Thought bool   `json:"thought"`
	}](content) {
		if block.Text != "" && !block.Thought {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}
