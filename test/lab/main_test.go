//go:build !hosts || !linux

package lab_test

import (
	"os"
	"testing"

	"dosd/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }
