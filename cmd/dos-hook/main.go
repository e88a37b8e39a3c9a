// Command dos-hook answers an agent host's hook calls.
package main

import (
	"os"

	"dosd/internal/hookclient"
)

func main() { hookclient.Run(os.Args[1:]) }
