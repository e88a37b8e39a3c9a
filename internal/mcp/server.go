// Package mcp is dos-mcp: dosd's verbs as MCP tools, prompts and resources. It holds no state.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/mark3labs/mcp-go/server"
	"github.com/spf13/pflag"

	"dosd/internal/hosts"
	"dosd/internal/verbs"
	"dosd/internal/version"
)

// Main runs dos-mcp and returns its exit code.
func Main(args []string) int {
	flags := pflag.NewFlagSet("dos-mcp", pflag.ContinueOnError)
	showVersion := flags.Bool("version", false, "print the version")
	var offered offer
	flags.StringSliceVar(&offered.toolsets, "toolsets", []string{coreToolset, labToolset}, "the groups of tools to offer")
	flags.BoolVar(&offered.readOnly, "read-only", false, "offer only the tools that change nothing")
	err := flags.Parse(args)
	if err == nil {
		err = offered.check()
	}
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case *showVersion:
		fmt.Println("dos-mcp", version.String())
		return 0
	case err == nil && flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case err == nil:
		ctx, unsubscribe := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
		defer unsubscribe()
		err = serveStdio(ctx, newServer(verbs.NewSession(), offered), os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dos-mcp:", err)
		return 2
	}
	return 0
}

func newServer(session *verbs.Session, offered offer) *server.MCPServer {
	s := server.NewMCPServer(hosts.ServerName, version.String(),
		server.WithInstructions(offered.instructions()), server.WithRecovery(), server.WithResourceRecovery(),
		server.WithToolCapabilities(false), server.WithPromptCapabilities(false), server.WithResourceCapabilities(false, false))
	s.AddTools(offered.tools(session)...)
	addPrompts(s)
	addResources(s)
	return s
}
