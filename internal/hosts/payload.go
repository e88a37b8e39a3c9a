package hosts

import (
	"encoding/json"
	"errors"
)

// payload holds the fields that any host sends, so that one pass reads an
// event and shows whose it is.
type payload struct {
	EventName       string   `json:"hook_event_name"`
	Session         string   `json:"session_id"`
	Agent           string   `json:"agent_id"`
	AgentType       *string  `json:"agent_type"`
	Cwd             string   `json:"cwd"`
	Roots           []string `json:"workspace_roots"`
	Transcript      string   `json:"transcript_path"`
	AgentTranscript string   `json:"agent_transcript_path"`
	Source          string   `json:"source"`
	Reason          string   `json:"reason"`
	Prompt          view     `json:"prompt"`
	LastMessage     string   `json:"last_assistant_message"`
	Tool            string   `json:"tool_name"`
	CallID          string   `json:"tool_use_id"`
	Input           view     `json:"tool_input"`
	Response        view     `json:"tool_response"`
	Error           view     `json:"error"`

	claudeFields
	codexFields
	geminiFields
	cursorFields
	antigravityFields
	traeFields
}

// toolInput holds the arguments that matter in any host's edit and shell tools.
type toolInput struct {
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Path         string `json:"path"`
	TargetFile   string `json:"TargetFile"`

	Command     string `json:"command"`
	CommandLine string `json:"CommandLine"`

	Cwd              string `json:"cwd"`
	DirPath          string `json:"dir_path"`
	WorkingDirectory string `json:"working_directory"`

	RunInBackground bool `json:"run_in_background"`
	IsBackground    bool `json:"is_background"`
}

// view is a JSON value left where it is in the input, and empty for null.
// Unlike [json.RawMessage] it is not a copy: tool contents can be megabytes long.
type view []byte

func (v *view) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*v = data
	}
	return nil
}

func (v view) MarshalJSON() ([]byte, error) {
	if len(v) == 0 {
		return []byte("null"), nil
	}
	return v, nil
}

func (v view) isObject() bool { return len(v) > 0 && v[0] == '{' }

// isSet reports whether the value is present and is not the empty string.
func (v view) isSet() bool { return len(v) > 0 && string(v) != `""` }

// as returns as much of the value as fits T.
func as[T any](v view) (value T) {
	_ = json.Unmarshal(v, &value) // What does not fit stays zero.
	return value
}

// unmarshalLeniently leaves a field of an unexpected type zero and reads the rest.
func unmarshalLeniently(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}
