// Command dosd is the daemon that keeps leases and runs.
package main

import (
	"os"

	"dosd/internal/daemon"
)

func main() { os.Exit(daemon.Main(os.Args[1:])) }
