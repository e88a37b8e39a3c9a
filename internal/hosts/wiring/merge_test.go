package wiring

import (
	"os"
	"strings"
	"testing"

	"dosd/internal/hosts"
)

func TestMergeFollowsTheFilesStyle(t *testing.T) {
	const before = "\ufeff// Top.\r\n{\r\n\t\"z\": 1.0, // One.\r\n\t\"mcpServers\": {\r\n\t\t\"mine\": {\"command\": \"x\"} // Mine.\r\n\t},\r\n}"
	p := newProject(t, "claude-code")
	p.BinDir = "/bin"
	p.Write(".mcp.json", before)
	p.install()
	want := strings.Replace(before, "} // Mine.", "}, // Mine.\r\n\t\t\"dos\": {\r\n\t\t\t\"command\": \"/bin/dos-mcp\"\r\n\t\t}", 1)
	if got := p.read(".mcp.json"); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// The person edits each file after init, so no receipt applies.
func TestUninstallKeepsLaterEdits(t *testing.T) {
	for _, c := range [][2]string{
		{claudeHooks, "{\n    \"model\": \"OLD\",\n    \"permissions\": {\n        \"allow\": [\"Read\", \"Bash(ls)\"]\n    }\n}\n"},
		{claudeHooks, `{"model":"OLD","hooks":{"Stop":[{"hooks":[{"type":"command","command":"say dos-hook"}]}]}}`},
		{claudeHooks, "{\r\n\t/* a\r\n\t b */ \"model\": \"OLD\", // c\r\n\t// d\r\n}\r\n"},
		{codexConfig, "# OLD\nmodel = \"x\" # y\n\n[mcp_servers]\n  [mcp_servers.mine]\ncommand = '''\n[mcp_servers.dos]\n'''\n"},
		{codexConfig, "\ufeffmodel = \"OLD\"\r\n"},
	} {
		p := newProject(t, "claude-code", "codex")
		p.Write(c[0], c[1])
		p.install()
		if !p.status("codex").MCP || len(p.status("claude-code").MissingEvents) > 0 {
			t.Errorf("not wired:\n%s", p.read(c[0]))
		}
		p.Write(c[0], strings.Replace(p.read(c[0]), "OLD", "NEW", 1))
		p.uninstall()
		if got, want := p.read(c[0]), strings.Replace(c[1], "OLD", "NEW", 1); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestTheOriginalsEntriesAreReplaced(t *testing.T) {
	p := newProject(t, "claude-code", "codex", "cursor", "antigravity")
	const theirs, mine = `{"type": "command", "command": "dos hook stop --workspace ."}`, `{"type": "command", "command": "lint"}`
	files := map[string]string{
		".claude/settings.json": `{"hooks": {"Stop": [{"matcher": "gone", "hooks": [` + theirs + `]}], "PreToolUse": [{"hooks": [` + theirs + `, ` + mine + `]}]}}`,
		".cursor/hooks.json":    `{"version": 1, "hooks": {"gone": [` + theirs + `], "stop": [` + theirs + `, ` + mine + `]}}`,
		".agents/hooks.json":    `{"gone": [{"hooks": [` + theirs + `]}], "mine": {"Stop": [` + mine + `]}}`,
		".mcp.json":             `{"mcpServers": {"dos": {"command": "uvx", "args": ["gone"], "env": {"A": "lint"}}}}`,
		codexConfig: `[[hooks.Stop]]
matcher = "gone"
[[hooks.Stop.hooks]]
command = "dos hook stop --workspace ."

[[hooks.PreToolUse]]
[[hooks.PreToolUse.hooks]]
command = "dos hook pretool --workspace ."
[[hooks.PreToolUse.hooks]]
command = "lint"

[mcp_servers]
dos = { command = "uvx", args = ["gone"], startup_timeout_sec = 5 }
`,
	}
	for path, content := range files {
		p.Write(path, content)
	}
	before := p.snapshot()
	p.install()
	for path := range files {
		wantText(t, p.read(path), `lint"`, "!dos hook ", "!gone")
	}
	wantText(t, p.read(codexConfig), "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ncommand = \"lint\"", "startup_timeout_sec = 5")
	p.uninstall()
	p.wantSnapshot(before)
}

func TestOutsideARepository(t *testing.T) {
	p := newProject(t, "claude-code")
	dir := t.TempDir()
	p.enter(dir)
	p.install()
	if s := p.status("claude-code"); !s.Wired || len(s.Problems) > 0 {
		t.Errorf("%+v", s)
	}
	p.uninstall()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func FuzzMerge(f *testing.F) {
	for _, seed := range []string{"", "{}", "{ // a\n}", `{"hooks":null}`, `{"hooks":{"Stop":[1 /* b */,],},"hooks":{}}`, "a.b = 1\n[mcp_servers.dos] # c"} {
		f.Add([]byte(seed))
	}
	host := hosts.All()[0]
	p := planner{Options: Options{BinDir: "/bin", Approve: []string{"dos_verify"}}}
	pairs := [][2]rewrite{
		{
			editJSON(false, func(root node) { installHooks(root, host, shellWords{hook: "/bin/dos-hook"}) }),
			editJSON(true, func(root node) { removeHooks(root, host.Setup) }),
		},
		{p.installServerInTOML, removeServerFromTOML},
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, pair := range pairs {
			install, remove := pair[0], pair[1]
			once, err := install(text)
			if err != nil {
				continue
			}
			if twice, err := install(once); err != nil || !same(once, twice) {
				t.Fatalf("%v; installed once:\n%s\ntwice:\n%s", err, once, twice)
			}
			removed, err := remove(once)
			if _, unreadable := install(removed); err != nil || unreadable != nil || same(removed, once) {
				t.Fatalf("%v, %v; after removal:\n%s", err, unreadable, removed)
			}
		}
	})
}
