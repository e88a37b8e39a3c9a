package memory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"dosd/internal/textfile"
	"dosd/internal/workspace"
)

// maxSlug is the length beyond which Claude Code cuts a project's name and appends a hash.
const maxSlug = 200

// storeDir returns the existing directory that store names, or the default one.
func storeDir(ws workspace.Workspace, store string) (string, error) {
	candidates := []string{absolute(ws, store)}
	if store == "" {
		candidates = defaultStores(ws)
	}
	if found := slices.IndexFunc(candidates, isDir); found >= 0 {
		return candidates[found], nil
	}
	return "", fmt.Errorf("memory store %s was %w; name the directory that holds the memories as the store", candidates[0], ErrNotFound)
}

// defaultStores lists where Claude Code may keep the workspace's memories, best
// first. It shares one store among a repository's worktrees and subdirectories;
// outside a repository the store belongs to the directory it was started in.
func defaultStores(ws workspace.Workspace) []string {
	config := absolute(ws, cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), "~/.claude"))
	for _, settings := range []string{filepath.Join(ws.Root, ".claude", "settings.local.json"), filepath.Join(config, "settings.json")} {
		if dir := configuredStore(settings); dir != "" {
			return []string{absolute(ws, dir)}
		}
	}
	var stores []string
	for _, project := range []string{ws.MainRoot(), ws.Root, ws.Dir} {
		stores = append(stores, filepath.Join(config, "projects", slug(project), "memory"))
	}
	return stores
}

// configuredStore returns a settings file's autoMemoryDirectory. A missing or broken file sets none.
func configuredStore(path string) string {
	var settings struct {
		AutoMemoryDirectory string `json:"autoMemoryDirectory"`
	}
	text, err := textfile.Read(path, maxNote)
	if err != nil || json.Unmarshal(text, &settings) != nil {
		return ""
	}
	return settings.AutoMemoryDirectory
}

// slug names a project as Claude Code does: each UTF-16 unit but an ASCII letter or digit becomes a dash.
func slug(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(dir))) {
		hash = 31*hash + int32(unit)
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) <= maxSlug {
		return string(name)
	}
	return string(name[:maxSlug]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// absolute resolves a path that no shell has expanded.
func absolute(ws workspace.Workspace, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(ws.Dir, path)
}
