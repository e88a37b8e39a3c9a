package memory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"dosd/internal/textfile"
)

const maxNote = 1 << 20

// note is a memory file, divided into what its front matter says and its body.
type note struct {
	name, kind, body string
}

func readNote(path string) (note, error) {
	text, err := textfile.Read(path, maxNote)
	if err != nil {
		return note{}, fmt.Errorf("memory: %w", err)
	}
	n, err := parseNote(string(text))
	if err != nil {
		return note{}, fmt.Errorf("memory %s: %w", path, err)
	}
	n.name = cmp.Or(n.name, stem(path))
	return n, nil
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func parseNote(text string) (note, error) {
	if strings.ContainsRune(text, 0) {
		return note{}, errors.New("it holds NUL bytes; save it as UTF-8 text")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if strings.TrimSpace(lines[0]) != "---" || !opensWithKey(lines[1:]) {
		return note{body: text}, nil
	}
	for end, line := range lines {
		if line = strings.TrimRight(line, " \t"); end > 0 && (line == "---" || line == "...") {
			n, err := parseFrontMatter(lines[1:end])
			n.body = strings.Join(lines[end+1:], "\n")
			return n, err
		}
	}
	return note{}, errors.New("its front matter is never closed; end it with a line of ---")
}

// opensWithKey tells front matter from prose under a horizontal rule.
func opensWithKey(lines []string) bool {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			key, _, ok := strings.Cut(line, ":")
			return ok && !strings.Contains(strings.TrimSpace(key), " ")
		}
	}
	return false
}

// parseFrontMatter reads only the entries that recall uses. Agents routinely
// write a description with an unquoted colon, which is not valid YAML.
func parseFrontMatter(lines []string) (note, error) {
	var name string
	var typed []string
	wanted := false
	for _, line := range lines {
		if line != "" && !strings.ContainsAny(line[:1], " \t#") {
			key, value, _ := strings.Cut(line, ":")
			key = strings.Trim(key, `"' `)
			if wanted = key == "type" || key == "metadata"; key == "name" && yaml.Unmarshal([]byte(value), &name) != nil {
				name = strings.TrimSpace(value) // a title, as free as a description
			}
		}
		if !wanted {
			line = "" // keeps the line numbers of errors true
		}
		typed = append(typed, strings.ReplaceAll(line, "\t", "  "))
	}
	var front struct {
		Type     string
		Metadata struct{ Type string }
	}
	if err := yaml.Unmarshal([]byte("\n"+strings.Join(typed, "\n")), &front); err != nil {
		return note{}, fmt.Errorf("its type cannot be read from the front matter: %w", err)
	}
	return note{name: name, kind: strings.ToLower(strings.TrimSpace(cmp.Or(front.Metadata.Type, front.Type)))}, nil
}
