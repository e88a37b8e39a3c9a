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

const instructions = "dosd referees the coding agents on this machine. Its verdicts rest on git and the process table, " +
	"never on what an agent says. Check claims with dos_verify, dos_commit_audit and dos_status; take a region with " +
	"dos_acquire; record a plan with dos_declare and dos_step, so that the work can be resumed."

// Main runs dos-mcp and returns its exit code.
func Main(args []string) int {
	flags := pflag.NewFlagSet("dos-mcp", pflag.ContinueOnError)
	showVersion := flags.Bool("version", false, "print the version")
	err := flags.Parse(args)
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
		err = serveStdio(ctx, newServer(verbs.NewSession()), os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dos-mcp:", err)
		return 2
	}
	return 0
}

func newServer(session *verbs.Session) *server.MCPServer {
	s := server.NewMCPServer(hosts.ServerName, version.String(),
		server.WithInstructions(instructions), server.WithRecovery(), server.WithResourceRecovery(),
		server.WithToolCapabilities(false), server.WithPromptCapabilities(false), server.WithResourceCapabilities(false, false))
	s.AddTools(tools(session)...)
	addPrompts(s)
	addResources(s)
	return s
}
