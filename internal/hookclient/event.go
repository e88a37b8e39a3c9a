package hookclient

import (
	"errors"
	"io"
)

// maxEvent leaves room for the request around it within the protocol's 64 MiB.
const maxEvent = 64<<20 - 16<<10

var errTooLong = errors.New("the event is longer than the limit of 64 MiB")

// readEvent reads one JSON object as one line, without waiting for the input to
// end. It only finds the closing brace: encoding/json would double the start-up
// cost, and the daemon parses the event anyway.
func readEvent(input io.Reader) ([]byte, error) {
	event := make([]byte, 0, 4096)
	start, depth, inString, escaped := -1, 0, false, false
	for len(event) <= maxEvent {
		from := len(event)
		if from == cap(event) {
			event = append(event, make([]byte, from)...)[:from]
		}
		n, err := input.Read(event[from:cap(event)])
		event = event[:from+n]
		for i := from; i < len(event); i++ {
			switch c := event[i]; {
			case c == '\n':
				event[i] = ' '
			case escaped:
				escaped = false
			case inString:
				inString, escaped = c != '"', c == '\\'
			case c == '{':
				if depth++; start < 0 {
					start = i
				}
			case start < 0:
			case c == '"':
				inString = true
			case c == '}':
				if depth--; depth == 0 && i < maxEvent {
					return event[start : i+1], nil
				}
			}
		}
		if err != nil && len(event) <= maxEvent {
			return nil, err
		}
	}
	return nil, errTooLong
}
