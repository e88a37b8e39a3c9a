// Command dos is the command line of dosd.
package main

import (
	"os"

	"dosd/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
