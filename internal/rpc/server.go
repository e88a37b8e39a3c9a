package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"
)

const (
	maxInFlight = 4096
	hangUpProbe = 100 * time.Millisecond
)

// ErrStopping is the cause with which calls are cancelled when the server stops.
var ErrStopping = &Error{Code: CodeStopping, Message: "dosd is stopping"}

var errGivenUp = errors.New("the call was cancelled")

// Handler answers one method.
type Handler func(ctx context.Context, params json.RawMessage) (any, error)

// Server answers calls, each in a goroutine of its own.
type Server struct {
	Handlers map[string]Handler
	// Screen may refuse a call, given its client's version, before it runs.
	Screen  func(method, client string) *Error
	Log     *slog.Logger
	Workers Workers
}

// ServeConn serves one connection until its client leaves, or until ctx is
// cancelled with [ErrStopping]. It returns when every call has been answered.
func (s *Server) ServeConn(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	calls, hangUp := context.WithCancelCause(ctx)
	defer hangUp(errGivenUp)
	c := &session{server: s, out: lineWriter{stream: conn}, hangUp: hangUp, inFlight: map[*call]struct{}{}}
	defer context.AfterFunc(calls, func() { _ = conn.SetReadDeadline(time.Now()) })()

	lines := Lines(conn)
	for lines.Scan() && calls.Err() == nil {
		c.receive(calls, lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		c.fail(nil, CodeInvalidRequest, fmt.Sprintf("the request is longer than the limit of %d MiB", MaxLine>>20))
	}
	c.drain()
	if ctx.Err() != nil {
		c.send(Message[any]{Method: MethodGoodbye})
	}
}

type session struct {
	server *Server
	out    lineWriter
	hangUp context.CancelCauseFunc

	mu       sync.Mutex
	inFlight map[*call]struct{}
	// idle, if set, is closed when the last call ends.
	idle chan struct{}
}

type call struct {
	id     json.RawMessage
	cancel context.CancelCauseFunc
}

func (c *session) receive(ctx context.Context, line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	var request Message[json.RawMessage]
	err := json.Unmarshal(line, &request)
	handler := c.server.Handlers[request.Method]
	switch {
	case err != nil && !json.Valid(line):
		c.fail(nil, CodeParse, "the line is not JSON: "+err.Error())
	case err != nil || request.JSONRPC != "2.0" || request.Method == "":
		c.fail(request.ID, CodeInvalidRequest, `a request is one object with "jsonrpc":"2.0" and a "method"`)
	case request.Method == MethodCancel:
		c.cancel(request.Params)
	default:
		refusal := c.server.Screen(request.Method, request.Client)
		if refusal == nil && handler == nil {
			refusal = &Error{Code: CodeUnknownMethod, Message: fmt.Sprintf("unknown method %.80q", request.Method)}
		}
		if refusal == nil {
			refusal = c.start(ctx, handler, request)
		}
		if refusal != nil && request.ID != nil {
			c.send(Message[any]{ID: request.ID, Error: refusal})
		}
	}
}

func (c *session) start(ctx context.Context, handler Handler, request Message[json.RawMessage]) *Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inFlight) == maxInFlight {
		return &Error{Code: CodeFailed, Message: fmt.Sprintf("the limit is %d calls in flight on one connection", maxInFlight)}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	running := &call{id: request.ID, cancel: cancel}
	c.inFlight[running] = struct{}{}
	c.server.Workers.Go(func() {
		defer c.finish(running)
		result, err := c.run(ctx, handler, request)
		if request.ID == nil {
			return
		}
		reply := Message[any]{ID: request.ID, Result: result}
		if err != nil {
			if reply.Result = nil; !errors.As(err, &reply.Error) {
				reply.Error = &Error{Code: CodeFailed, Message: err.Error()}
			}
		}
		c.send(reply)
	})
	return nil
}

// run keeps a fault in one call from taking the daemon from everyone.
func (c *session) run(ctx context.Context, handler Handler, request Message[json.RawMessage]) (result any, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.server.Log.Error("call panicked", "method", request.Method, "panic", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error in %s: %v", request.Method, fault)
		}
	}()
	return handler(ctx, request.Params)
}

func (c *session) finish(done *call) {
	done.cancel(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.inFlight, done); len(c.inFlight) == 0 && c.idle != nil {
		close(c.idle)
	}
}

func (c *session) cancel(params json.RawMessage) {
	var target CancelParams
	_ = json.Unmarshal(params, &target) // a notification gets no reply, and no id matches no call
	c.mu.Lock()
	defer c.mu.Unlock()
	for running := range c.inFlight {
		if target.ID != nil && bytes.Equal(running.id, target.ID) {
			running.cancel(errGivenUp)
		}
	}
}

// drain waits for the calls in flight. A client that has only stopped writing,
// as socat does, still gets its replies; an empty write tells it from one that
// has gone, whose calls are cancelled.
func (c *session) drain() {
	c.mu.Lock()
	if len(c.inFlight) == 0 {
		c.mu.Unlock()
		return
	}
	c.idle = make(chan struct{})
	c.mu.Unlock()
	for {
		c.write(nil)
		select {
		case <-c.idle:
			return
		case <-time.After(hangUpProbe):
		}
	}
}

func (c *session) fail(id json.RawMessage, code int, message string) {
	if id == nil {
		id = json.RawMessage("null")
	}
	c.send(Message[any]{ID: id, Error: &Error{Code: code, Message: message}})
}

func (c *session) send(message Message[any]) {
	line, err := Encode(message)
	if err != nil {
		c.fail(message.ID, CodeFailed, "cannot encode the reply: "+err.Error())
		return
	}
	c.write(line)
}

func (c *session) write(line []byte) {
	if c.out.write(line) != nil {
		c.hangUp(errGivenUp)
	}
}
