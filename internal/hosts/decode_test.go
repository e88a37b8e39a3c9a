package hosts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"dosd/kernel/hook"
)

// captured returns an event from a real host, with pairs of old and new text replaced.
func captured(t testing.TB, name string, replacements ...string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	changed := strings.NewReplacer(replacements...).Replace(string(data))
	if len(replacements) > 0 && changed == string(data) {
		t.Fatalf("%s has none of %q", name, replacements)
	}
	return changed
}

func decode(t testing.TB, verb, dialect, payload string) Exchange {
	t.Helper()
	x, err := Decode(verb, dialect, "/process", []byte(payload))
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func wantEvent(t *testing.T, got, want hook.Event, ignored ...string) {
	t.Helper()
	ignored = append(ignored, "Transcript", "TakesContext", "Call.ID", "Call.InputDigest", "Call.ResultDigest")
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(hook.Event{}, ignored...)); diff != "" {
		t.Error(diff)
	}
}

func TestCapturedEvents(t *testing.T) {
	const env = "env | grep -E 'SESSION|THREAD|_PID|^GEMINI_CLI' > env.out; echo hi"
	pre := func(c hook.Call) hook.Event { return hook.Event{Kind: hook.PreTool, Call: c} }
	post := func(c hook.Call, outcome hook.Outcome) hook.Event {
		c.Outcome = outcome
		return hook.Event{Kind: hook.PostTool, Call: c}
	}
	writes := func(tool string, paths ...string) hook.Call { return hook.Call{Tool: tool, Writes: paths} }
	runs := func(tool, command, dir string) hook.Call { return hook.Call{Tool: tool, Command: command, Dir: dir} }
	by := func(agent string, e hook.Event) hook.Event { e.Agent = agent; return e }
	moving := writes("apply_patch", "/repo/a.out", "/repo/pkg/a.out", "/repo/second.out")
	for name, want := range map[string]hook.Event{
		"claude-code/start":          {Kind: hook.SessionStart},
		"claude-code/resume":         {Kind: hook.SessionStart, Source: hook.Resumed},
		"claude-code/end-clear":      {Kind: hook.SessionEnd, Source: hook.Cleared},
		"claude-code/prompt":         {Kind: hook.Prompt},
		"claude-code/batch":          {Kind: hook.Heartbeat},
		"claude-code/compaction":     {Kind: hook.Heartbeat},
		"claude-code/stop":           {Kind: hook.Stop, Message: "All done."},
		"claude-code/pre-write":      pre(writes("Write", "/repo/a.out")),
		"claude-code/post-edit":      post(writes("Edit", "/repo/a.out"), hook.Succeeded),
		"claude-code/post-shell":     post(runs("Bash", env, "/repo"), hook.Succeeded),
		"claude-code/failed-shell":   post(runs("Bash", "exit 3", "/repo"), hook.Failed),
		"claude-code/pre-mcp":        pre(hook.Call{Tool: "mcp__dos__whoami"}),
		"claude-code/subagent-start": {Kind: hook.SubagentStart, Agent: "a9a6e63205570a7b1"},
		"claude-code/subagent-write": by("a9a6e63205570a7b1", pre(writes("Write", "/repo/sub.out"))),
		"claude-code/subagent-stop":  {Kind: hook.SubagentStop, Agent: "a9a6e63205570a7b1", Message: "All done."},
		"codex/compacted":            {Kind: hook.SessionStart, Source: hook.Compacted},
		"codex/end":                  {Kind: hook.SessionEnd},
		"codex/stop":                 {Kind: hook.Stop, Message: "All done."},
		"codex/pre-patch":            pre(moving),
		"codex/post-patch":           post(moving, hook.Succeeded),
		"codex/failed-shell":         post(runs("Bash", "exit 3", "/repo"), hook.Unknown),
		"codex/shell-in-pkg":         pre(runs("Bash", "touch wd.out", "/repo/pkg")),
		"codex/shell-patch":          pre(runs("Bash", "apply_patch <<'P'\n*** Begin Patch\n*** Add File: heredoc.out\n+x\n*** End Patch\nP", "/repo")),
		"codex/shell-patch-inner":    pre(hook.Call{Tool: "apply_patch", Writes: []string{"/repo/heredoc.out"}, Replaces: "call_2"}),
		"codex/view-image":           pre(hook.Call{Tool: "view_image"}),
		"codex/subagent-patch":       by("01a2d6be-163c-7022-aa95-258590645888", pre(writes("apply_patch", "/repo/sub.out"))),
		"gemini/start":               {Kind: hook.SessionStart},
		"gemini/prompt":              {Kind: hook.Prompt},
		"gemini/compress":            {Kind: hook.Heartbeat},
		"gemini/stop-again":          {Kind: hook.Stop, Message: "All done.\nAll done."},
		"gemini/pre-edit":            pre(writes("replace", "/repo/a.out")),
		"gemini/failed-edit":         post(writes("replace", "/repo/absent.out"), hook.Failed),
		"gemini/shell-in-pkg":        pre(runs("run_shell_command", "touch wd.out", "/repo/pkg")),
		"gemini/post-shell":          post(runs("run_shell_command", env, "/repo"), hook.Succeeded),
		"gemini/failed-shell":        post(runs("run_shell_command", "exit 3", "/repo"), hook.Failed),
	} {
		t.Run(name, func(t *testing.T) {
			x := decode(t, "event", "", captured(t, name))
			if x.Host.Name != filepath.Dir(name) || len(x.Event.Session) != 36 || !strings.HasPrefix(x.Event.Cwd, "/repo") {
				t.Errorf("host %s, session %q, directory %s", x.Host.Name, x.Event.Session, x.Event.Cwd)
			}
			wantEvent(t, x.Event, want, "Session", "Cwd")
		})
	}
}

func TestWrittenEvents(t *testing.T) {
	const (
		cursor      = `{"conversation_id":"s","cursor_version":"3","cwd":"","workspace_roots":["/w"],`
		antigravity = `{"conversationId":"s","workspacePaths":["/w"]`
		plain       = `{"session_id":"s","cwd":"/w",`
	)
	for _, c := range []struct {
		name, verb, flag, payload, host string
		want                            hook.Event
	}{
		{"Cursor running Claude's file", "pretool", "claude-code", cursor + `"hook_event_name":"preToolUse","tool_name":"Delete","tool_input":{"path":"a"}}`,
			"cursor", hook.Event{Kind: hook.PreTool, Call: hook.Call{Tool: "Delete", Writes: []string{"/w/a"}}}},
		{"Cursor's shell", "posttool", "", cursor + `"hook_event_name":"postToolUse","tool_name":"Shell","tool_input":{"command":"ls","working_directory":"/w/x"}}`,
			"cursor", hook.Event{Kind: hook.PostTool, Call: hook.Call{Tool: "Shell", Command: "ls", Dir: "/w/x"}}},
		{"Cursor's message", "event", "", cursor + `"hook_event_name":"afterAgentResponse","text":"Done."}`,
			"cursor", hook.Event{Kind: hook.Said, Message: "Done."}},
		{"Cursor's nameless subagent", "stop", "", cursor + `"hook_event_name":"subagentStop"}`, "cursor", hook.Event{Kind: hook.Heartbeat}},
		{"Trae running Claude's file", "pretool", "claude-code", plain + `"workspace_roots":["/r"],"hook_event_name":"PreToolUse","tool_name":"RunCommand","tool_input":{"command":"ls"}}`,
			"trae", hook.Event{Kind: hook.PreTool, Call: hook.Call{Tool: "RunCommand", Command: "ls", Dir: "/w"}}},
		{"Antigravity's shell", "pretool", "", antigravity + `,"toolCall":{"name":"run_command","args":{"CommandLine":"ls","Cwd":"/w/x"}}}`,
			"antigravity", hook.Event{Kind: hook.PreTool, Call: hook.Call{Tool: "run_command", Command: "ls", Dir: "/w/x"}}},
		{"Antigravity's failed edit", "posttool", "", antigravity + `,"error":"no","toolCall":{"name":"write_to_file","args":{"TargetFile":"/w/a"}}}`,
			"antigravity", hook.Event{Kind: hook.PostTool, Call: hook.Call{Tool: "write_to_file", Writes: []string{"/w/a"}, Outcome: hook.Failed}}},
		{"Antigravity's busy stop", "stop", "", antigravity + `,"fullyIdle":false}`, "antigravity", hook.Event{Kind: hook.Stop, Background: true}},
		{"Antigravity's start", "event", "", antigravity + `}`, "antigravity", hook.Event{Kind: hook.SessionStart}},
		{"Hermes", "pretool", "hermes", plain + `"hook_event_name":"pre_tool_call","tool_name":"x"}`,
			"hermes", hook.Event{Kind: hook.PreTool, Call: hook.Call{Tool: "x"}}},
		{"no event name", "stop", "gemini", plain + `"prompt_response":"Done."}`, "gemini", hook.Event{Kind: hook.Stop, Message: "Done."}},
		{"mistyped fields", "pretool", "", plain + `"agent_id":7,"source":{},"background_tasks":"x","toolCall":[],"tool_name":"Write","tool_input":{"command":[1],"file_path":"x/../a"}}`,
			"claude-code", hook.Event{Kind: hook.PreTool, Call: hook.Call{Tool: "Write", Writes: []string{"/w/a"}}}},
		{"a command moved to the background", "posttool", "", plain + `"tool_name":"Bash","tool_input":{"command":"make"},"tool_response":{"backgroundTaskId":"b"}}`,
			"claude-code", hook.Event{Kind: hook.PostTool, Call: hook.Call{Tool: "Bash", Command: "make", Dir: "/w", Detached: true}}},
		{"a running task", "stop", "", plain + `"background_tasks":[{"status":"running"}]}`, "claude-code", hook.Event{Kind: hook.Stop, Background: true}},
		{"a cancelled command", "posttool", "gemini", plain + `"tool_name":"run_shell_command","tool_input":{"command":"make"},"tool_response":{"llmContent":"Command was cancelled"}}`,
			"gemini", hook.Event{Kind: hook.PostTool, Call: hook.Call{Tool: "run_shell_command", Command: "make", Dir: "/w"}}},
		{"our MCP tool", "pretool", "codex", plain + `"tool_name":"mcp__dos__dos_acquire"}`,
			"codex", hook.Event{Kind: hook.PreTool, Call: hook.Call{Tool: "mcp__dos__dos_acquire", DosTool: "dos_acquire"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := decode(t, c.verb, c.flag, c.payload)
			if x.Host.Name != c.host {
				t.Errorf("host is %s, want %s", x.Host.Name, c.host)
			}
			c.want.Session, c.want.Cwd = "s", "/w"
			wantEvent(t, x.Event, c.want)
		})
	}
}

func TestBadEvents(t *testing.T) {
	for _, c := range [][3]string{{"", "/w", ""}, {"", "/w", "null"}, {"", "/w", "[]"}, {"", "/w", `{"a":`}, {"emacs", "/w", "{}"}, {"", "", "{}"}} {
		if _, err := Decode("pretool", c[0], c[1], []byte(c[2])); err == nil {
			t.Errorf("dialect, directory and event %q were accepted", c)
		}
	}
}

func TestDigestsIgnoreOnlyWhatVaries(t *testing.T) {
	for _, c := range []struct {
		name, old, replacement string
		sameInput, sameResult  bool
	}{
		{"claude-code/post-agent", "422", "9", true, true},
		{"claude-code/post-agent", "All done.", "Other.", true, false},
		{"claude-code/post-shell", `echo hi"`, `echo hi","description":"Greet"`, true, true},
		{"claude-code/post-shell", "echo hi", "echo ho", false, true},
		{"claude-code/failed-shell", "Exit code 3", "Exit code 4", true, false},
		{"codex/post-patch", "0 seconds", "1.5 seconds", true, true},
		{"codex/post-patch", "Success", "Other", true, false},
		{"gemini/post-shell", "PGID: 45", "PGID: 46", true, true},
		{"gemini/post-shell", `\nProcess`, `\nBackground PIDs: 7, 8\nProcess`, true, true},
		{"gemini/failed-shell", "Exit Code: 3", "Exit Code: 4", true, false},
	} {
		a := decode(t, "", "", captured(t, c.name)).Event.Call
		b := decode(t, "", "", captured(t, c.name, c.old, c.replacement)).Event.Call
		if a.ResultDigest == 0 || (a.InputDigest == b.InputDigest) != c.sameInput || (a.ResultDigest == b.ResultDigest) != c.sameResult {
			t.Errorf("%s with %s:\n%+v\n%+v", c.name, c.replacement, a, b)
		}
	}
}

func TestDerivedIDsPairTheTwoEvents(t *testing.T) {
	id := func(payload string) string { return decode(t, "", "", payload).Event.Call.ID }
	edit, mcp := id(captured(t, "gemini/pre-edit")), id(captured(t, "gemini/pre-mcp", "whoami", "dos_step"))
	if edit == mcp || edit != id(captured(t, "gemini/post-edit")) {
		t.Errorf("the edit's id %q does not single out its end", edit)
	}
	if mcp != id(captured(t, "gemini/post-mcp", "whoami", "dos_step", `"note"`, `"caller_run":"r","note"`)) {
		t.Error("adding the caller changed the id")
	}
}

func TestPatchPaths(t *testing.T) {
	for patch, want := range map[string][]string{
		"*** Add File: a b\r\n+x\r\n*** Delete File: /abs\r\n*** Update File: ../u\n*** Move to: v\n": {"/w/a b", "/abs", "/u", "/w/v"},
		"*** Update File: a\n@@\n *** Add File: context\n+*** Add File: added\n*** End of File\n":     {"/w/a"},
		"  *** Add File: a\n+x\n  *** Delete File: b\n*** Update File: ./a\n":                         {"/w/a", "/w/b"},
		"*** Begin Patch\n*** Add File: \n*** End Patch":                                              nil,
	} {
		if got := patchPaths(patch, "/w"); !slices.Equal(got, want) {
			t.Errorf("%q writes %q, want %q", patch, got, want)
		}
	}
}

func FuzzPatchPaths(f *testing.F) {
	f.Add("*** Begin Patch\n*** Update File: a\n*** Move to: ../b\n@@\n-x\n+y\n")
	f.Fuzz(func(t *testing.T, patch string) {
		paths := patchPaths(patch+"\n*** Delete File: last\n", "/w")
		if !slices.Contains(paths, "/w/last") {
			t.Errorf("the text before it hid a header: %q", paths)
		}
		wantClean(t, paths...)
	})
}

func wantClean(t *testing.T, paths ...string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) || filepath.Clean(path) != path {
			t.Errorf("%q is not absolute and clean", path)
		}
	}
}

func FuzzDecode(f *testing.F) {
	files, _ := filepath.Glob("testdata/*/*.json")
	for i, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		verb := []string{"pretool", "posttool", "stop", "event"}[choice%4]
		x, err := Decode(verb, table[int(choice/4)%len(table)].Name, "/process", data)
		if err != nil {
			return
		}
		wantClean(t, append(x.Event.Call.Writes, x.Event.Cwd)...)
		reply := x.Reply(hook.Decision{Refusal: "no", Context: "note", Caller: "run"})
		if len(reply) > 0 && !json.Valid(reply) || len(reply) == 0 && x.Event.Kind == hook.PreTool {
			t.Errorf("the reply is %q", reply)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	events := map[string]string{"1MB-write": captured(b, "claude-code/pre-write", `one\n`, strings.Repeat(`line of 16 B.\n`, 1<<16))}
	for _, name := range []string{"claude-code/pre-shell", "claude-code/post-shell", "claude-code/post-edit", "codex/pre-patch", "gemini/post-edit"} {
		events[name] = captured(b, name)
	}
	for name, event := range events {
		b.Run(name, func(b *testing.B) {
			data := []byte(event)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Decode("event", "", "/", data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
