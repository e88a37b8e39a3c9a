package hookclient

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"dosd/client"
	"dosd/internal/rpc"
)

// Any JSON object is read whole, without a look past its end, and reaches the daemon unchanged.
func FuzzReadEvent(f *testing.F) {
	f.Add(`{"a":"}\"{\\","b":[{"c":1}]}`, "pretool")
	f.Add("\n {\n \"a\": \"\\n\"\r\n}", "--dialect=\"\n\x00")
	f.Fuzz(func(t *testing.T, payload, arg string) {
		held := io.MultiReader(strings.NewReader(payload), iotest.ErrReader(errors.New("stdin is held open")))
		event, err := readEvent(iotest.OneByteReader(held))
		var want bytes.Buffer
		if json.Compact(&want, []byte(payload)) != nil || want.Bytes()[0] != '{' {
			return
		}
		line := request("v1.0.0", []string{arg}, event)
		var sent rpc.Message[client.HookParams]
		var got bytes.Buffer
		if err := errors.Join(err, json.Unmarshal(line, &sent)); err != nil {
			t.Fatal(err)
		}
		_ = json.Compact(&got, sent.Params.Event) // it was just parsed
		if got.String() != want.String() || bytes.Count(line, []byte("\n")) != 1 || sent.Method != client.Hook.Name {
			t.Fatalf("sent %s", line)
		}
	})
}

func TestRepliesStartAsExpected(t *testing.T) {
	for prefix, reply := range map[string]rpc.Message[any]{
		resultPrefix:   {Result: json.RawMessage(nil)},
		stoppingPrefix: {Error: rpc.ErrStopping},
		outdatedPrefix: {Error: &rpc.Error{Code: rpc.CodeOutdated}},
	} {
		reply.ID = json.RawMessage("1")
		if line, err := rpc.Encode(reply); err != nil || !bytes.HasPrefix(line, []byte(prefix)) {
			t.Errorf("got %s, %v; want it to start %s", line, err, prefix)
		}
	}
}
