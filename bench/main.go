// Command bench times the built programs, each figure beside a baseline from the same run.
//
//	bench BIN_DIR [SUITE...]
//
// BIN_DIR holds the programs, with null and etcd from beneath this directory.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// suites are run in the order of their names. Each file adds its own.
var suites = map[string]func(*bench){}

// bench is one run.
type bench struct {
	bin, scratch string
	// history holds generated repositories by their number of commits.
	history map[int]string
	worlds  []*world
	missed  int
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BIN_DIR [SUITE...]")
	}
	names := os.Args[2:]
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(suites))
	}
	for _, name := range names {
		if suites[name] == nil {
			log.Fatalf("no suite %q; there are %v", name, slices.Sorted(maps.Keys(suites)))
		}
	}
	b := &bench{bin: must(filepath.Abs(os.Args[1])), scratch: must(os.MkdirTemp("", "dos-bench-")), history: map[int]string{}}
	defer os.RemoveAll(b.scratch)
	defer b.stopWorlds()
	for _, name := range names {
		fmt.Printf("\n%-56s %10s %10s  %-28s %6s  %s\n", name, "median", "p99", "baseline", "ratio", "target")
		suites[name](b)
		b.stopWorlds()
	}
	fmt.Printf("\n%d targets missed\n", b.missed)
}

// must ends the run on an error: a figure for something that failed would be no figure.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
