package git

import (
	"bufio"
	"strings"
	"testing"
)

func FuzzLogEntryRoundTrip(f *testing.F) {
	f.Add("CART: CART3", "body\ncommit abc\n")
	f.Fuzz(func(t *testing.T, subject, body string) {
		subject = strings.ReplaceAll(subject, "\n", " ")
		entry, err := parseLogEntry("\ncommit a\n\nb c\n7\n" + subject + "\n" + body + "\x00")
		if err != nil || entry.ID != "a" || len(entry.Parents) != 2 || entry.Time != 7 || entry.Subject != subject || entry.Body != body {
			t.Errorf("got %+v, %v", entry, err)
		}
	})
}

func FuzzChangesRoundTrip(f *testing.F) {
	f.Add("#odd\n:name")
	f.Fuzz(func(t *testing.T, path string) {
		path = strings.ReplaceAll(path, "\x00", "")
		output := "a\x00b\x00:000000 100644 000 c1 A\x00" + path + "\x00" + endOfBatch
		got, err := readChanges(bufio.NewReader(strings.NewReader(output)), []DiffPair{{Commit: "a"}, {Commit: "b"}})
		if err != nil || len(got[0]) != 0 || got[1][0] != (TreeChange{Path: path, After: "c1"}) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
