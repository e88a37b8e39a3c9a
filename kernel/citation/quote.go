package citation

import (
	"strings"
	"unicode/utf8"
)

const (
	// minQuote is the length, in characters, below which finding a quotation proves nothing.
	minQuote = 12
	// maxElision and maxAlteration bound the letters that an ellipsis and a
	// bracket may stand for, so that scattered words cannot pass for a passage.
	maxElision    = 1500
	maxAlteration = 60
)

var (
	// edit matches what a quoter may do to a passage: an ellipsis, a bracket, or a note such as "(citation omitted)".
	edit = lazyRegexp(`\[?(?:\.\s*){3,}\]?|(?:\*\s*){3,}|\([^()]*(?:omitted|added|in original|cleaned up)\)|\[[^\[\]]*\]`)
	// denial matches a bracket that would reverse the passage, and so is read as part of it.
	denial = lazyRegexp(`\b(?:not|no|never|cannot|neither|nor|un|non)\b|n['’]t\b`)
	// furniture matches star pagination, footnote numbers in brackets, and the running head of a slip opinion's page.
	furniture = lazyRegexp(`\*+\s?\d+|\[\d+\]|\f\s*(?:.*\n\s*){1,3}(?:opinion of .*|syllabus|per curiam|.*, (?:c\. ?)?j\., (?:concurring|dissenting).*)\r?\n`)
)

// letters is text reduced to its letters and digits. That makes typography,
// line breaks and words hyphenated across lines irrelevant.
type letters struct {
	text string
	// wordEdge[i] is set if a word starts or ends at offset i.
	wordEdge []bool
}

func lettersOf(folded string) letters {
	var text []byte
	edges := []bool{true}
	isDigit := func(i int) bool { return i >= 0 && i < len(folded) && '0' <= folded[i] && folded[i] <= '9' }
	for i, r := range folded {
		switch {
		case isAlphanumeric(r), r == '.' && isDigit(i-1) && isDigit(i+1):
			text = utf8.AppendRune(text, r)
			edges = append(edges, make([]bool, len(text)+1-len(edges))...)
		case r == '\'' || r == '’':
			// Inside "can't" it ends no word, but it does before a possessive.
			edges[len(text)] = edges[len(text)] || !strings.HasPrefix(folded[i+utf8.RuneLen(r):], "t")
		case r != '\u00ad':
			edges[len(text)] = true
		}
	}
	edges[len(text)] = true
	return letters{string(text), edges}
}

// run is an unedited stretch of a quotation.
type run struct {
	text string
	// gap is how many letters of the opinion may precede it, after the run before.
	gap int
	// openStart and openEnd are set where a bracket alters part of a word: "[T]he", "protect[s]".
	openStart, openEnd bool
}

// Quote is a quotation, as the stretches that an opinion must hold in order.
type Quote struct {
	runs      []run
	checkable bool
}

// ParseQuote reads a quotation, with its ellipses and bracketed alterations.
func ParseQuote(quotation string) Quote {
	var q Quote
	text := folded(quotation)
	from, gap, unedited := 0, 0, 0
	add := func(to int) {
		stretch := furniture().ReplaceAllString(text[from:to], " ")
		if l := lettersOf(stretch); l.text != "" {
			first, _ := utf8.DecodeRuneInString(stretch)
			last, _ := utf8.DecodeLastRuneInString(stretch)
			q.runs = append(q.runs, run{
				text: l.text, gap: gap,
				openStart: from > 0 && text[from-1] == ']' && isAlphanumeric(first),
				openEnd:   to < len(text) && text[to] == '[' && isAlphanumeric(last),
			})
			gap = 0
			unedited += utf8.RuneCountInString(singleSpaced(stretch))
		}
	}
	for _, span := range edit().FindAllStringIndex(text, -1) {
		mark := text[span[0]:span[1]]
		alteration := mark[0] == '[' && strings.Count(mark, ".") < 3 && !strings.Contains(mark, "omitted")
		if alteration && denial().MatchString(mark) {
			continue
		}
		add(span[0])
		if from = span[1]; alteration {
			gap += maxAlteration
		} else {
			gap += maxElision
		}
	}
	add(len(text))
	// One that is nearly all brackets is sought as written, so that it cannot match just anything.
	if unedited < minQuote/2 {
		q.runs = []run{{text: lettersOf(text).text}}
	}
	q.checkable = utf8.RuneCountInString(singleSpaced(quotation)) >= minQuote && q.runs[0].text != ""
	return q
}

// Checkable reports whether the quotation is long enough to be worth seeking.
func (q Quote) Checkable() bool { return q.checkable }

// In reports whether an opinion's plain text holds the quotation.
func (q Quote) In(opinion string) bool {
	if !q.checkable {
		return false
	}
	text := lettersOf(furniture().ReplaceAllString(folded(opinion), " "))
	ends := []int{0} // where the runs so far can have ended, ascending
	for i, r := range q.runs {
		if i == 0 {
			r.gap = len(text.text)
		}
		if ends = r.endsAfter(text, ends); len(ends) == 0 {
			return false
		}
	}
	return true
}

// endsAfter returns where the run ends at each place that is within its gap of one of previous.
func (r run) endsAfter(l letters, previous []int) []int {
	var ends []int
	limit := min(len(l.text), previous[len(previous)-1]+r.gap+len(r.text))
	for from := previous[0]; from < limit; {
		found := strings.Index(l.text[from:limit], r.text)
		if found < 0 {
			break
		}
		start, end := from+found, from+found+len(r.text)
		for len(previous) > 1 && previous[1] <= start {
			previous = previous[1:]
		}
		if start-previous[0] <= r.gap && (r.openStart || l.wordEdge[start]) && (r.openEnd || l.wordEdge[end]) {
			ends = append(ends, end)
		}
		from = start + 1
	}
	return ends
}
