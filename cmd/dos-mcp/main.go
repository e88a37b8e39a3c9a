// Command dos-mcp serves dosd's verbs over the Model Context Protocol.
package main

import (
	"os"

	"dosd/internal/mcp"
)

func main() { os.Exit(mcp.Main(os.Args[1:])) }
