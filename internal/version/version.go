// Package version says which build this is.
package version

import (
	"runtime/debug"
	"sync"
)

// override replaces the version that Go takes from git; set it with -ldflags -X.
var override string

// String returns the build's semantic version.
func String() string { return read() }

var read = sync.OnceValue(func() string {
	if override != "" {
		return override
	}
	if info, ok := debug.ReadBuildInfo(); ok && len(info.Main.Version) > 0 && info.Main.Version[0] == 'v' {
		return info.Main.Version
	}
	return "v0.0.0-0.unknown"
})
