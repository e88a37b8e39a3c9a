package claim

import (
	"iter"
	"strings"
)

// place is what a line's position in the Markdown says about it.
type place int

const (
	asserted place = iota
	// quoted is a block quote or indented code.
	quoted
	// planned is an unticked box, a table's header, or a line under a heading such as "Next steps".
	planned
	// commitList is a line under a heading such as "Commits".
	commitList
)

// line is a line of a message, without its list marker.
type line struct {
	text  string
	place place
}

// shorten drops the middle of a huge message, keeping whether its tail starts within a code block.
func shorten(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	const half = maxMessageBytes / 2
	from := strings.LastIndexByte(message[:half], '\n')
	to := len(message)
	if i := strings.IndexByte(message[to-half:], '\n'); i >= 0 {
		to += i - half
	}
	from = max(from, 0)
	fence := strings.Repeat("\n```", strings.Count(message[from:to], "\n```")%2)
	return message[:from] + fence + message[to:]
}

// lines yields the lines outside fenced code. It stands in for a Markdown
// library, whose start-up alone would cost more than reading a message.
func lines(message string) iter.Seq[line] {
	return func(yield func(line) bool) {
		var fence string
		// A section lasts until the next heading. A lead-in, which ends in a colon, governs the list or paragraph after it.
		var section, leadIn place
		governed, inTable := false, false
		for raw := range strings.Lines(message) {
			text, listed := cutListMarker(strings.TrimSpace(raw))
			switch {
			case fence != "":
				if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
					fence = ""
				}
				continue
			case strings.HasPrefix(text, "~~~") || strings.HasPrefix(text, "```") && !strings.Contains(strings.TrimLeft(text, "`"), "`"):
				fence, governed = text[:len(text)-len(strings.TrimLeft(text, text[:1]))], true
				continue
			case text == "":
				continue
			}
			indented := strings.HasPrefix(raw, "    ") || raw[0] == '\t'
			if !listed && !indented && governed && text[0] != '|' {
				leadIn = asserted
			}
			tableHeader := text[0] == '|' && !inTable
			governed, inTable = true, text[0] == '|'
			l := line{text: text, place: section}
			if leadIn != asserted {
				l.place = leadIn
			}
			switch bare := strings.TrimRight(text, "*_"); {
			case text[0] == '>' || indented && !listed:
				l.place = quoted
			case tableHeader || strings.HasPrefix(text, "[ ]") || strings.HasPrefix(text, "☐") || strings.HasPrefix(text, "⬜") || strings.HasPrefix(text, "❌"):
				l.place = planned
			case strings.HasPrefix(text, "[x]") || strings.HasPrefix(text, "[X]"):
				l = line{text: text[3:]}
			case text[0] == '#' || !listed && strings.HasPrefix(text, "**") && strings.Index(text[2:], "**") == len(text)-4 && !strings.HasSuffix(bare, ":"):
				section, leadIn, l.place = introduces(text, false), asserted, asserted
			case strings.HasSuffix(bare, ":"):
				if next := introduces(text, true); next != asserted || !listed {
					leadIn, governed = next, false
				}
			}
			if !yield(l) {
				return
			}
		}
	}
}

func cutListMarker(text string) (string, bool) {
	marker, rest, _ := strings.Cut(text, " ")
	number := strings.TrimRight(marker, ".)")
	if marker == "-" || marker == "*" || marker == "+" || marker == "•" ||
		number != marker && isNumber(number) {
		return strings.TrimSpace(rest), true
	}
	return text, false
}

// introduces tells what follows a heading or a lead-in. A lead-in
// about anything but the agent's work introduces a description.
func introduces(heading string, leadIn bool) place {
	const (
		plans vocabulary = "plan plans next todo remaining criteria expected expect example examples goal goals requirements prerequisites " +
			"suggested proposed draft template checklist recommend recommended recommendations flow workflow works before previously reproduce repro option"
		ownCommits vocabulary = "i i've have made created added the these following my new in as committed changes pushed commit commits " +
			"two three four five six separate"
		reports vocabulary = selves + " my summary changes changed done did results status verification everything everything's all fixed complete " +
			"testing tests checks validation git notes outcome result verified completed"
	)
	var last words
	for s := range sentences(heading) {
		last = s.words
	}
	opening, _ := last.cut(", : on")
	switch last = last.without(punctuation); {
	case last.contains(plans) || last.contains(hedges) || last.hasPair("to", "do") || last.hasPair("how", "to") || last.at(0) == "to":
		return planned
	case opening.contains("commits committed commit") && !last.contains(foreign) &&
		opening.all(func(w string) bool { return ownCommits.has(w) || isNumber(w) }):
		return commitList
	case leadIn && !last.contains(reports):
		return planned
	}
	return asserted
}
