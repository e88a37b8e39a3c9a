package recall

import (
	"regexp"
	"strings"
	"sync"
)

// block is a paragraph, list item, table row or heading, joined into one line.
type block struct {
	text string
	// planned marks an open task, or text under a heading or lead-in such as "Next steps".
	planned bool
}

var (
	listMarker = lazyRegexp(`^(?:[-*+•]|\d{1,3}[.)])\s+(\[[ xX]\]\s+)?`)
	planTitle  = lazyRegexp(`(?i)^[\W\d]*(?:to[- ]?dos?|plan(?:s|ned)?|next|future|backlog|roadmap|propos\w+|ideas?|pending|remaining|open questions|examples?|rejected|history|previously|before)\b`)
	// unsaid matches struck-out text and HTML comments.
	unsaid = lazyRegexp(`~~[^~\n]+(?:\n[^~\n]+)*~~|(?s:<!--.*?-->)`)
)

// lazyRegexp compiles at first use, to keep the CLI's start-up short.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// blocks splits Markdown into its prose, leaving out fenced code.
func blocks(body string) []block {
	var (
		found       []block
		lines       []string
		fence       string
		planned     bool
		planDepth   int  // level of the plan heading in force, or 0
		afterLeadIn bool // the current list follows a line such as "TODO:"
	)
	flush := func() {
		if len(lines) > 0 {
			found = append(found, block{strings.Join(lines, " "), planned || planDepth > 0})
		}
		lines, planned = nil, false
	}
	for line := range strings.Lines(withoutBanner(unsaid().ReplaceAllString(body, " "))) {
		line = strings.TrimSpace(strings.TrimLeft(line, "> \t"))
		depth := headingDepth(line)
		switch item := listMarker().FindStringSubmatch(line); {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
		case fenceOf(line) != "":
			flush()
			fence = fenceOf(line)
		case line == "":
			flush()
		case depth > 0:
			flush()
			if afterLeadIn = false; depth <= planDepth {
				planDepth = 0
			}
			if planDepth == 0 && planTitle().MatchString(line) {
				planDepth = depth
			}
			lines = []string{line[depth:]}
			flush()
		case item != nil:
			flush()
			lines, planned = []string{line[len(item[0]):]}, afterLeadIn || strings.HasPrefix(item[1], "[ ]")
		default:
			if line[0] == '|' {
				flush()
			}
			if leadIn := strings.HasSuffix(strings.TrimRight(line, "*_"), ":"); leadIn || len(lines) == 0 {
				afterLeadIn = leadIn && planTitle().MatchString(line)
			}
			lines = append(lines, line)
		}
	}
	flush()
	return found
}

func headingDepth(line string) int {
	title := strings.TrimLeft(line, "#")
	if !strings.HasPrefix(title, " ") {
		return 0
	}
	return len(line) - len(title)
}

// fenceOf returns the run of marks with which line opens a code fence, or "".
func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		if info := strings.TrimLeft(line, mark); len(line)-len(info) >= 3 && !strings.Contains(info, "`") {
			return line[:len(line)-len(info)]
		}
	}
	return ""
}

// withoutBanner drops an opening blockquote that records an earlier verdict,
// so that its evidence is not read as the memory's own claims.
func withoutBanner(body string) string {
	body = strings.TrimSpace(body)
	end := 0
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(strings.TrimSpace(line), ">") {
			break
		}
		end += len(line)
	}
	if strings.Contains(body[:end], "RECALL_") {
		return body[end:]
	}
	return body
}
