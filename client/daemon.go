package client

import (
	"time"
)

// The methods about the daemon itself.
var (
	DaemonStatus = Method[None, DaemonInfo]{Name: "daemon.status", Repeatable: true}
	// DaemonStop asks the daemon to finish the calls it has begun, and exit.
	DaemonStop = Method[None, DaemonInfo]{Name: "daemon.stop"}
	// Backup writes a consistent copy of the store to a new file.
	Backup = Method[BackupParams, BackupResult]{Name: "daemon.backup"}
	// Events returns the latest entries of a repository's event log, oldest first.
	Events = Method[EventsParams, []Event]{Name: "events.list", Repeatable: true}
)

// DaemonInfo describes the running daemon and its store.
type DaemonInfo struct {
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	Socket    string    `json:"socket"`
	StateDir  string    `json:"state_dir"`
	StartedAt time.Time `json:"started_at"`
	// Managed is true under systemd.
	Managed     bool  `json:"managed"`
	StoreFormat int   `json:"store_format"`
	StoreBytes  int64 `json:"store_bytes"`
	Leases      int   `json:"leases"`
	Runs        int   `json:"runs"`
	// Hooks holds, by repository and then by host, when a hook last called.
	Hooks map[string]map[string]time.Time `json:"hooks,omitempty"`
	// Notices reports a store that was damaged or restored in the last day.
	Notices
}

// BackupParams is the parameters of [Backup].
type BackupParams struct {
	// Path is absolute. Empty means a dated file in the state directory.
	Path string `json:"path,omitempty" arg:"FILE" help:"The file to create; default one in the state directory."`
}

// BackupResult is the result of [Backup].
type BackupResult struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// EventsParams is the parameters of [Events].
type EventsParams struct {
	Origin
	RunID string   `json:"run_id,omitempty" flag:"run" help:"Only this run's events."`
	Since Duration `json:"since,omitempty" help:"Only events this recent, such as 1h."`
	Limit int      `json:"limit,omitempty" help:"At most this many; default 100."`
}

// Event is one entry of the event log. It holds no prompt, tool output or command line.
type Event struct {
	Seq uint64    `json:"seq,omitempty"`
	At  time.Time `json:"at"`
	// Repo is empty for an event about the daemon.
	Repo        string `json:"repo,omitempty"`
	Kind        string `json:"kind"`
	RunID       string `json:"run_id,omitempty"`
	Owner       string `json:"owner,omitempty"`
	LeaseID     string `json:"lease_id,omitempty"`
	ReasonClass string `json:"reason_class,omitempty"`
	Detail      string `json:"detail,omitempty"`
}
