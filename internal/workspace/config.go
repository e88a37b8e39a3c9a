package workspace

import "dosd/kernel/verify"

// ConfigName is the file at a workspace's root that holds its settings.
const ConfigName = "dos.toml"

// Config is a workspace's dos.toml, with defaults filled in. It is shared: do not change it.
type Config struct {
	Paths Paths
	Stamp verify.Stamp
}

// Paths is the [paths] table. Each is relative to the workspace's root, unless absolute.
type Paths struct {
	PlansGlob      string `toml:"plans_glob"`
	ExecutionState string `toml:"execution_state"`
	SoaksIndex     string `toml:"soaks_index"`
}

// Config returns the workspace's settings as they are on disk now.
func (w Workspace) Config() (*Config, error) {
	return readConfig(w)
}
