package rpc

import (
	"errors"
	"io"
	"sync"
	"syscall"
	"time"
)

// writeTimeout is how long the other end may leave what it is sent unread.
const writeTimeout = 10 * time.Second

// Stream is a non-blocking socket.
type Stream interface {
	io.ReadWriteCloser
	syscall.Conn
	SetWriteDeadline(time.Time) error
}

// lineWriter writes whole lines for any number of goroutines.
type lineWriter struct {
	stream Stream
	mu     sync.Mutex
}

// write sets a deadline only for a line that does not go out at once: a timer
// wakes a second thread now, and an idle daemon when it would have fired.
// After a failure the stream is closed.
func (w *lineWriter) write(line []byte) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sent := 0
	raw, err := w.stream.SyscallConn()
	if err == nil {
		var writeErr error
		err = raw.Control(func(fd uintptr) { sent, writeErr = syscall.Write(int(fd), line) })
		if err == nil && !errors.Is(writeErr, syscall.EAGAIN) && !errors.Is(writeErr, syscall.EINTR) {
			err = writeErr
		}
	}
	if rest := line[max(sent, 0):]; err == nil && len(rest) > 0 {
		_ = w.stream.SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only on a closed stream, as will Write
		_, err = w.stream.Write(rest)
	}
	if err != nil {
		w.stream.Close()
	}
	return err
}
