// Package e2e uses the built programs as a person or an agent would. The
// stories are in testdata/script; what needs concurrency or signals is in Go.
package e2e

import (
	"os"
	"testing"

	"dosd/test/world"
)

func TestMain(m *testing.M) {
	if os.Getenv(sandboxVariable) != "" {
		execInSandbox(os.Args[1:])
	}
	os.Exit(world.Main(m))
}
