// Package mcpcall makes one tool call through a dos-mcp of its own.
package mcpcall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"dosd/internal/rpc"
	"dosd/internal/statedir"
)

type toolCall struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

type toolResult[R any] struct {
	Structured R                       `json:"structuredContent"`
	Content    []struct{ Text string } `json:"content"`
	IsError    bool                    `json:"isError"`
}

// Call returns a tool's structured result. env is the server's whole environment.
func Call[R any](ctx context.Context, env []string, tool string, arguments any) (result R, err error) {
	program, err := statedir.Program("dos-mcp")
	if err != nil {
		return result, err
	}
	server := exec.CommandContext(ctx, program)
	server.Env = append(slices.Clip(env), "DOS_MCP_TOOL_DEADLINE_MS=0") // ctx sets the limit
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	request, err := rpc.Encode(rpc.Message[any]{ID: json.RawMessage("1"), Method: "tools/call", Params: toolCall{tool, arguments}})
	if err := errors.Join(inErr, outErr, err); err != nil {
		return result, err
	}
	if err := server.Start(); err != nil {
		return result, err
	}
	defer server.Wait() //nolint:errcheck // the reply says how it went
	defer in.Close()
	_, _ = in.Write(request) // a dead server shows in the read
	var reply rpc.Message[toolResult[R]]
	switch err := json.NewDecoder(out).Decode(&reply); {
	case err != nil:
		return result, fmt.Errorf("dos-mcp did not answer: %w", err)
	case reply.Error != nil:
		return result, reply.Error
	case reply.Result.IsError && len(reply.Result.Content) > 0:
		return result, errors.New(reply.Result.Content[0].Text)
	}
	return reply.Result.Structured, nil
}
