package lab

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// maxWords bounds the words by which one failure can be found.
	maxWords     = 256
	maxWordBytes = 40
	// MaxQueryWords is how many words of a query count.
	MaxQueryWords = 32
)

// Words returns a text's distinct search terms, in order: case folded, common
// endings and filler dropped, and an identifier both whole and in its parts.
func Words(text string) (words []string) {
	seen := map[string]bool{}
	add := func(word string) {
		if word = stem(strings.ToLower(word)); len(word) > 1 && len(word) <= maxWordBytes && !isFiller(word) && !seen[word] {
			seen[word], words = true, append(words, word)
		}
	}
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		add(token)
		start, previous := 0, ' '
		for at, r := range token {
			if unicode.IsLower(previous) && unicode.IsUpper(r) {
				add(token[start:at])
				start = at
			}
			if previous = r; unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) { // written without spaces
				add(string(r))
			}
		}
		add(token[start:])
	}
	return words
}

// stem makes one term of expire, expires, expired and expiring.
func stem(word string) string {
	const shortest = 3
	for _, endings := range [][]string{{"ies", "ied", "ing", "ed", "s"}, {"e", "y"}} {
		for _, ending := range endings {
			if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortest && !strings.HasSuffix(word, "ss") {
				word = rest
				break
			}
		}
	}
	return word
}

func isFiller(word string) bool {
	switch word {
	case "an", "and", "are", "as", "at", "be", "by", "for", "in", "is", "it", "of", "on", "or", "that", "the", "to", "was", "with":
		return true
	}
	return false
}

// Attempt returns what a failure was trying, or nil if the record is no failure.
// A failure is a command that failed, or a fork given up for a stated reason.
func (r *Record) Attempt() *Attempt {
	switch {
	case r.Exec != nil && !r.Exec.Passed() && r.Exec.Replays == "":
		return &r.Exec.Attempt
	case r.Snapshot != nil && r.Snapshot.Claim != "":
		return &r.Snapshot.Attempt
	}
	return nil
}

// Terms returns the words by which a failure is found, each with whether it
// describes the attempt, as opposed to being in the output alone.
func (r *Record) Terms() map[string]bool {
	attempt := r.Attempt()
	if attempt == nil {
		return nil
	}
	headline, body := []string{attempt.ForkName, attempt.Hypothesis}, []string{attempt.Problem}
	for _, file := range attempt.Touched {
		body = append(body, file.Path)
	}
	if r.Exec == nil {
		headline = append(headline, r.Snapshot.Claim)
	} else {
		if headline = append(headline, r.Exec.Command...); r.Exec.TimedOut {
			headline = append(headline, "timeout timed out")
		}
		// The ends of the two streams say the most, so they get the room first.
		stdout, stderr := strings.Split(r.Exec.Stdout, "\n"), strings.Split(r.Exec.Stderr, "\n")
		for back := 1; back <= max(len(stdout), len(stderr)); back++ {
			for _, lines := range [][]string{stderr, stdout} {
				if back <= len(lines) {
					body = append(body, lines[len(lines)-back])
				}
			}
		}
	}
	terms := map[string]bool{}
	for i, texts := range [][]string{headline, body} {
		words := slices.DeleteFunc(Words(strings.Join(texts, " ")), func(word string) bool { return terms[word] })
		for _, word := range words[:min(len(words), maxWords)] {
			terms[word] = i == 0
		}
	}
	return terms
}
