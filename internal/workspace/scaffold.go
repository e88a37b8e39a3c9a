package workspace

import (
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"dosd/kernel"
	"dosd/lease"
)

const maxInferredLanes = 12

// generatedDirs hold no work of their own.
var generatedDirs = []string{"__pycache__", "node_modules", "dist", "build", "target", "venv", "env", "site-packages", "htmlcov"}

const scaffoldHeader = `# Lanes are named regions that an agent can lease as a whole. Concurrent lanes
# run side by side, an exclusive one runs alone, and autopick is the order tried
# when no lane is named. Hooks protect single files whatever is written here.

`

// Scaffold returns a first dos.toml for root, with a lane for each top-level directory.
func Scaffold(root string) (text []byte, lanes kernel.LaneTable, err error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, lanes, err
	}
	lanes = kernel.LaneTable{Concurrent: []string{}, Exclusive: []string{"main"}, Trees: map[string][]string{}}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() || name[0] == '.' || slices.Contains(generatedDirs, name) || len(lanes.Concurrent) == maxInferredLanes {
			continue
		}
		lane := strings.TrimSpace(name)
		if strings.EqualFold(lane, "global") { // that name is taken by the whole repository
			lane += "-dir"
		}
		// Case is folded in names and in regions, and TOML holds only UTF-8.
		if lane == "" || !utf8.ValidString(lane) || slices.ContainsFunc(lanes.Concurrent, func(other string) bool { return strings.EqualFold(other, lane) }) {
			continue
		}
		lanes.Concurrent, lanes.Exclusive[0] = append(lanes.Concurrent, lane), "global"
		lanes.Trees[lane] = []string{lease.Escape(name) + "/**"}
	}
	lanes.Autopick, lanes.Trees[lanes.Exclusive[0]] = lanes.Concurrent, []string{"**/*"}
	text, err = toml.Marshal(struct {
		Lanes kernel.LaneTable `toml:"lanes"`
	}{lanes})
	text = append(text, "\n[paths]\nplans_glob = 'docs/**/*-plan.md'\n\n[stamp]\nstyle = 'grep'\n"...)
	return append([]byte(scaffoldHeader), text...), lanes, err
}
