package client_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"path/filepath"
	"testing"
	"time"

	"dosd/client"
	"dosd/internal/rpc"
)

func TestARestartDoesNotStartAWaitOver(t *testing.T) {
	const spent = 20 * time.Millisecond
	dir := t.TempDir()
	socket, err := net.Listen("unix", filepath.Join(dir, "dosd.sock"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	asked := make(chan client.Duration, 2)
	server := rpc.Server{Log: slog.Default(), Screen: func(string, string) *rpc.Error { return nil }, Handlers: map[string]rpc.Handler{
		client.Acquire.Name: func(_ context.Context, raw json.RawMessage) (any, error) {
			var p client.AcquireParams
			err := json.Unmarshal(raw, &p)
			if asked <- p.Wait; len(asked) == 1 {
				time.Sleep(spent)
				err = rpc.ErrStopping
			}
			return client.Grant{}, err
		},
	}}
	go func() {
		for conn, err := socket.(*net.UnixListener).AcceptUnix(); err == nil; conn, err = socket.(*net.UnixListener).AcceptUnix() {
			go server.ServeConn(t.Context(), conn)
		}
	}()

	c := client.Client{StateDir: dir, NoStart: true}
	defer c.Close()
	if _, err := client.Acquire.Call(t.Context(), &c, client.AcquireParams{Wait: client.Duration(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	if first, second := <-asked, <-asked; second == 0 || second > first-client.Duration(spent) {
		t.Errorf("it asked for %v and then for %v", time.Duration(first), time.Duration(second))
	}
}
