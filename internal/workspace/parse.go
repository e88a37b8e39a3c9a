package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"dosd/internal/textfile"
	"dosd/kernel/verify"
)

func readConfig(w Workspace) (*Config, error) {
	config := &Config{
		Paths: Paths{PlansGlob: "docs/**/*-plan.md", ExecutionState: "dos.state.yaml", SoaksIndex: ".dos/soaks/index.yaml"},
		Stamp: verify.Stamp{Style: "grep"},
	}
	text, err := textfile.Read(filepath.Join(w.Root, ConfigName), 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	} else if err != nil {
		return nil, err
	}
	return config, toml.Unmarshal(text, config)
}
