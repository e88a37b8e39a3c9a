package ledger

import (
	"slices"
	"time"
)

// Activity is the part of a run that changes at every call. It is saved lazily,
// so a crash may lose its last second. Times are on the referee's clock, which
// stands still while the daemon is stopped or the machine asleep.
type Activity struct {
	Beat     time.Duration `json:"beat"`
	Progress time.Duration `json:"progress"`
	// HeardAt is Beat by the wall clock, for display.
	HeardAt time.Time `json:"heard_at"`
	// Events counts the run's entries in the event log.
	Events int `json:"events,omitempty"`
	// Wrote holds, by absolute path, the files that the run wrote.
	Wrote  map[string]Versions `json:"wrote,omitempty"`
	Turn   Turn                `json:"turn,omitzero"`
	Checks Checks              `json:"checks,omitzero"`
	// Roamed is true once the run has worked in a second checkout.
	Roamed bool `json:"roamed,omitempty"`
}

// Versions are the contents that a run gave a file, oldest first, as git blob
// ids; an empty one is a deletion.
type Versions []string

const maxVersions = 16

// With returns the versions with blob as the latest.
func (v Versions) With(blob string) Versions {
	next := slices.DeleteFunc(slices.Clone(v), func(seen string) bool { return seen == blob })
	return append(next[max(0, len(next)-maxVersions+1):], blob)
}
