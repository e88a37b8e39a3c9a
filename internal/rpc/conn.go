package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"
)

// ErrLost is returned when the connection broke with the call's outcome unknown.
var ErrLost = errors.New("dosd went away before it answered")

// cancelGrace is how long a cancelled call waits to learn whether it took effect after all.
const cancelGrace = 250 * time.Millisecond

// Conn is a client's connection. Any number of calls may be in flight on it.
type Conn struct {
	out lineWriter

	mu      sync.Mutex
	lastID  uint64
	pending map[string]chan Message[json.RawMessage]
	broken  error
}

// NewConn starts reading replies from stream.
func NewConn(stream Stream) *Conn {
	c := &Conn{out: lineWriter{stream: stream}, pending: map[string]chan Message[json.RawMessage]{}}
	go c.read()
	return c
}

// Close ends the connection, and with it the calls in flight.
func (c *Conn) Close() error { return c.out.stream.Close() }

// Broken reports whether the connection has ended.
func (c *Conn) Broken() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broken != nil
}

// Call sends a request and decodes its result. An error with [CodeStopping]
// means that the call was not run, and [ErrLost] that it may have been.
func (c *Conn) Call(ctx context.Context, request Message[any], result any) error {
	replied := make(chan Message[json.RawMessage], 1)
	c.mu.Lock()
	if c.broken != nil {
		c.mu.Unlock()
		return ErrStopping
	}
	c.lastID++
	id := strconv.FormatUint(c.lastID, 10)
	c.pending[id] = replied
	c.mu.Unlock()
	defer c.forget(id)

	request.ID = json.RawMessage(id)
	if err := c.send(request); err != nil {
		return err
	}
	var reply Message[json.RawMessage]
	var answered bool
	select {
	case reply, answered = <-replied:
	case <-ctx.Done():
		_ = c.send(Message[any]{Method: MethodCancel, Params: CancelParams{ID: request.ID}})
		select {
		case reply, answered = <-replied:
		case <-time.After(cancelGrace):
		}
		if !answered || reply.Error != nil {
			return context.Cause(ctx)
		}
	}
	switch {
	case !answered:
		return c.broken
	case reply.Error != nil:
		return reply.Error
	}
	return json.Unmarshal(reply.Result, result)
}

func (c *Conn) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, id)
}

func (c *Conn) send(message Message[any]) error {
	line, err := Encode(message)
	if err != nil {
		return err
	}
	if len(line) > MaxLine {
		return fmt.Errorf("the request is longer than the limit of %d MiB", MaxLine>>20)
	}
	if c.out.write(line) != nil {
		return ErrStopping // an unfinished line is never run
	}
	return nil
}

func (c *Conn) read() {
	cause := ErrLost
	for lines := Lines(c.out.stream); lines.Scan(); {
		var reply Message[json.RawMessage]
		if err := json.Unmarshal(lines.Bytes(), &reply); err != nil {
			break
		}
		if reply.Method == MethodGoodbye {
			cause = ErrStopping
			break
		}
		c.mu.Lock()
		if replied, ok := c.pending[string(reply.ID)]; ok {
			delete(c.pending, string(reply.ID))
			replied <- reply
		}
		c.mu.Unlock()
	}
	c.out.stream.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = cause
	for _, replied := range c.pending {
		close(replied)
	}
}
