package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

type object = map[string]any

// reply is a JSON-RPC reply.
type reply struct {
	ID     int             `json:"id"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// peer speaks JSON-RPC by hand, so that none of the product's own client code is trusted.
type peer struct {
	input  io.Writer
	output *bufio.Reader
	lastID int
	// early holds the replies that came while another was awaited.
	early map[int]reply
}

func newPeer(input io.Writer, output io.Reader) *peer {
	return &peer{input: input, output: bufio.NewReader(output), early: map[int]reply{}}
}

// write ignores a failure, which the next read reports.
func (p *peer) write(message object) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(p.input).Encode(message)
}

func (p *peer) send(method string, params object) (id int) {
	p.lastID++
	p.write(object{"id": p.lastID, "method": method, "params": params})
	return p.lastID
}

// await returns the reply with an id; zero stands for null.
func (p *peer) await(id int) (reply, error) {
	for {
		if found, ok := p.early[id]; ok {
			delete(p.early, id)
			return found, nil
		}
		line, err := p.output.ReadBytes('\n')
		var next reply
		if err == nil {
			err = json.Unmarshal(line, &next)
		}
		if err != nil {
			return next, fmt.Errorf("awaiting reply %d, read %q: %w", id, line, err)
		}
		p.early[next.ID] = next
	}
}

func (p *peer) result(id int) (json.RawMessage, error) {
	answer, err := p.await(id)
	if answer.Error != nil {
		err = fmt.Errorf("error %d: %s", answer.Error.Code, answer.Error.Message)
	}
	return answer.Result, err
}

// mcpServer is a running dos-mcp.
type mcpServer struct {
	*peer
	cmd   *exec.Cmd
	stdin io.Closer
}

func startMCP(cmd *exec.Cmd) (*mcpServer, error) {
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	return &mcpServer{peer: newPeer(stdin, stdout), cmd: cmd, stdin: stdin}, errors.Join(inErr, outErr, cmd.Start())
}

func (s *mcpServer) initialize(version string) (json.RawMessage, error) {
	result, err := s.result(s.send("initialize", object{
		"protocolVersion": version, "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"},
	}))
	s.write(object{"method": "notifications/initialized"})
	return result, err
}

// hangUp ends the server's input, and waits for it to exit.
func (s *mcpServer) hangUp() error {
	s.stdin.Close()
	return s.cmd.Wait()
}

func (s *mcpServer) startTool(name string, arguments object) (id int) {
	return s.send("tools/call", object{"name": name, "arguments": arguments})
}

// toolResult returns a tool's text, having checked that any structured content says the same.
func (s *mcpServer) toolResult(id int) (text string, isError bool, err error) {
	raw, err := s.result(id)
	if err != nil {
		return "", false, err
	}
	var result struct {
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}
	if err := json.Unmarshal(raw, &result); err != nil || len(result.Content) != 1 {
		return "", false, fmt.Errorf("not a tool's result: %s", raw)
	}
	if text = result.Content[0].Text; !result.IsError && canonical([]byte(text)) != canonical(result.StructuredContent) {
		return "", false, fmt.Errorf("the text and the structured content differ: %s", raw)
	}
	return text, result.IsError, nil
}

// canonical returns JSON with its keys sorted, and anything else as null.
func canonical(text []byte) string {
	var value any
	_ = json.Unmarshal(text, &value)
	sorted, _ := json.Marshal(value)
	return string(sorted)
}
