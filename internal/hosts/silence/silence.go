// Package silence gives each host's way of saying "no opinion". It imports
// nothing, because dos-hook links it.
package silence

// Reply returns what a hook prints when the daemon cannot be reached: the host's
// pass, carrying the warning for the person if there is one and the host shows it.
func Reply(verb, dialect, warning string) string {
	switch dialect {
	case "antigravity":
		if verb == "pretool" {
			return `{"decision":"allow"}`
		}
	case "", "claude-code", "claude-cowork", "codex", "gemini", "trae":
		if warning != "" {
			return `{"systemMessage":` + Quote(warning) + `}`
		}
	}
	return ""
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	const hex = "0123456789abcdef"
	quoted := []byte{'"'}
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' {
			quoted = append(quoted, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
		} else {
			quoted = append(quoted, string(r)...)
		}
	}
	return string(append(quoted, '"'))
}
