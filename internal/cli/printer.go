package cli

import (
	"bufio"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"dosd/internal/phrase"
)

// printer writes for people. Whatever it is given to print stays text: goals,
// paths and commit subjects cannot steer the terminal.
type printer struct{ *bufio.Writer }

func (p printer) line(format string, args ...any) {
	_, _ = p.WriteString(phrase.Inert(fmt.Sprintf(format, args...)) + "\n") // Flush reports a failure
}

// table aligns rows, leaving out those whose cells after the first are all empty.
func (p printer) table(rows ...[]string) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if strings.Join(row[1:], "") == "" {
			continue
		}
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = phrase.Inert(cell)
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	aligned.Flush()
	for line := range strings.Lines(text.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
}

// notices go to standard error, so that a script can still capture the answer.
func (p printer) notices(notices []string) {
	_ = p.Flush() // Main's own Flush reports a failure
	for _, notice := range notices {
		warn(notice)
	}
}

func row(cells ...string) []string { return cells }

// labelled returns a row for each value, with the label on the first.
func labelled(label string, values []string) (rows [][]string) {
	for _, value := range values {
		rows, label = append(rows, row(label, value)), ""
	}
	return rows
}

func ago(then time.Time) string {
	if then.IsZero() {
		return "never"
	}
	return phrase.Ago(then, time.Now())
}

func mapped[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}
