// Package phrase words times, counts and lists for people. It does no I/O.
package phrase

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Span gives a duration in its largest unit or two, such as "45s" or "2h05m".
func Span(d time.Duration) string {
	switch d = max(d, 0); {
	case d > 0 && d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d.Round(time.Second)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d.Round(time.Minute)/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// Ago gives a past time relative to now, and never as less than a second.
func Ago(then, now time.Time) string { return Span(max(now.Sub(then), time.Second)) + " ago" }

// Count gives "1 step" or "3 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List joins the first few items, and counts the rest.
func List(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}

// ShortSHA abbreviates a commit id.
func ShortSHA(sha string) string { return sha[:min(len(sha), 7)] }

// Inert escapes whatever in someone's text could move a terminal's cursor,
// start a new line or reorder what is shown.
func Inert(text string) string {
	active := func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if !strings.ContainsFunc(text, active) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if active(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// ShellWord quotes text, if need be, so that a POSIX shell reads it as one word.
func ShellWord(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:@+,", r)
	}
	if text != "" && strings.TrimFunc(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
