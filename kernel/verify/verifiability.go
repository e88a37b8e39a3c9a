package verify

import (
	"fmt"
	"strings"
)

// RecentSubjects is how many of the newest subjects [Assess] is meant to see.
const RecentSubjects = 50

// Verifiability says how much of a repository's recent history verify can read.
type Verifiability struct {
	CommitsRead int `json:"commits_read"`
	// ShipShaped counts subjects that look like a stamp under some [stamp] table.
	ShipShaped int `json:"ship_shaped"`
	// Recognized counts those that are one under this workspace's.
	Recognized int    `json:"recognized"`
	Grammar    string `json:"grammar"`
}

// Assess tries stamp on subjects.
func Assess(stamp Stamp, subjects []string) Verifiability {
	grammar := NewGrammar(stamp)
	v := Verifiability{CommitsRead: len(subjects), Grammar: "generic (any or no directory prefix)"}
	if len(grammar.dirs) > 0 {
		v.Grammar = "subject_dirs: " + strings.Join(stamp.SubjectDirs, ", ")
	}
	if grammar.trailer {
		v.Grammar += " + trailer"
	}
	for _, subject := range subjects {
		lower := strings.ToLower(subject)
		shaped, recognized := false, false
		for _, guess := range []func(string) (string, string, bool){leadingStamp, trailingStamp} {
			if plan, phase, ok := guess(subject); ok && !grammar.isBookkeeping(lower) {
				shaped = true
				// A progress marker is the grammar at work, not a failure to read the stamp.
				q := newQuery(Grammar{dirs: grammar.dirs, trailer: grammar.trailer}, plan, phase)
				recognized = recognized || q.match(lower, "") != ""
			}
		}
		if shaped {
			v.ShipShaped++
		}
		if recognized {
			v.Recognized++
		}
	}
	return v
}

// Finding describes a [stamp] table that recognises none of the stamp-like subjects, or returns "".
func (v Verifiability) Finding() string {
	if v.ShipShaped == 0 || v.Recognized > 0 {
		return ""
	}
	return fmt.Sprintf("[stamp] recognises none of the %d stamp-like subjects among the last %d commits (grammar: %s); check subject_dirs and trailer_stamp",
		v.ShipShaped, v.CommitsRead, v.Grammar)
}

// leadingStamp guesses the plan and phase that s opens with, under any
// directories. Case matters here: it tells "CART: CART3" from "fix: utf8".
func leadingStamp(s string) (plan, phase string, ok bool) {
	first, rest, _ := strings.Cut(s, " ")
	name, colon := strings.CutSuffix(first, ":")
	plan = lastSegment(name)
	phase = rest[:span(rest, joins)]
	if number, ok := cutName(rest, phase); ok && strings.EqualFold(phase, "phase") && span(number, isDigit) > 0 {
		return plan, phase + " " + number[:span(number, joins)], plan != "" && (colon || plan != name || isCapitals(plan))
	}
	if isPhaseCode(phase) && (isCapitals(plan) || plan != name && plan != "") {
		return plan, phase, true
	}
	return plan[:span(plan, isLetter)], plan, colon && isPhaseCode(plan)
}

func trailingStamp(s string) (plan, phase string, ok bool) {
	open := strings.LastIndexByte(s, '(')
	if open < 0 || !strings.HasSuffix(s, ")") {
		return "", "", false
	}
	return leadingStamp(strings.TrimPrefix(s[open+1:], "refs "))
}

// isPhaseCode accepts CART3 and P2.1b.
func isPhaseCode(s string) bool {
	letters := span(s, isLetter)
	return isCapitals(s[:letters]) && span(s[letters:], isDigit) > 0 && span(s, joins) == len(s)
}

func isCapitals(s string) bool {
	return s != "" && isLetter(s[0]) && span(s, func(c byte) bool { return joins(c) && (c < 'a' || c > 'z') }) == len(s)
}
