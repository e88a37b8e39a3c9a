package client_test

import (
	"errors"
	"log"
	"os"
	"strings"
	"testing"

	"dosd/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(inScratchHome{m})) }

// inScratchHome runs the example with the built dosd on PATH, and nothing of the user's in reach.
type inScratchHome struct{ *testing.M }

func (m inScratchHome) Run() int {
	home, err := world.NewHome()
	env := world.Env(home)
	os.Clearenv()
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err := errors.Join(err, os.Chdir(home)); err != nil {
		log.Fatal(err)
	}
	code := m.M.Run()
	if err := world.Close(home); err != nil {
		log.Fatal(err)
	}
	return code
}
