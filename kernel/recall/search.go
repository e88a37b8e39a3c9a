package recall

import (
	"iter"
	"slices"
	"strings"
)

// Occurrence is how firmly a file holds a token. Later values are firmer.
type Occurrence int

// The occurrences.
const (
	Nowhere Occurrence = iota
	OnlyInComment
	// Respelled is a likely form of the token: dry_run for --dry-run, Close for Conn.Close.
	Respelled
	// WithinString is a part of a longer string, such as a help text.
	WithinString
	InCode
)

// Sighting is the firmest occurrence of a token in a file, and its line.
type Sighting struct {
	Occurrence Occurrence
	Line       int
}

// SourceFile is a file's text, divided into code, strings and comments.
type SourceFile struct {
	text    string
	regions []region
}

// NewSourceFile reads text in the language that name's extension stands for.
func NewSourceFile(name, text string) SourceFile { return SourceFile{text, regions(name, text)} }

// Needle returns the text by which a token is sought: a flag without its value, a function without its arguments.
func Needle(token string) string {
	if importShape().MatchString(token) {
		return strings.TrimSuffix(token, ";")
	}
	if m := flagShape().FindStringSubmatch(token); m != nil {
		return m[1]
	}
	if m := symbolShape().FindStringSubmatch(token); m != nil {
		return m[1]
	}
	return token
}

// Find returns the firmest sighting of a claim's token.
func (f SourceFile) Find(token string) Sighting {
	needle, isImport := Needle(token), importShape().MatchString(token)
	best, offset := Nowhere, 0
	consider := func(o Occurrence, at int) {
		if o > best {
			best, offset = o, at
		}
	}
	for at := range wholeMatches(f.text, needle) {
		switch {
		case f.regions[at] == inComment:
			consider(OnlyInComment, at)
		case f.regions[at] == inCode, !isImport && f.isWholeString(at, len(needle)):
			consider(InCode, at)
		case isImport:
			consider(Respelled, at)
		default:
			consider(WithinString, at)
		}
	}
	if isImport {
		if at := f.regroupedImport(needle); at >= 0 {
			consider(InCode, at)
		}
	} else if best < Respelled {
		consider(f.respelling(needle))
	}
	if best == Nowhere {
		return Sighting{}
	}
	return Sighting{best, 1 + strings.Count(f.text[:offset], "\n")}
}

// wholeMatches yields each place where needle stands in text other than as part of a longer name.
func wholeMatches(text, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		isFlag := strings.HasPrefix(needle, "--")
		for from := 0; needle != ""; {
			found := strings.Index(text[from:], needle)
			if found < 0 {
				return
			}
			at := from + found
			before, after := text[:at], text[at+len(needle):]
			joined := startsWithWord(needle) && endsWithWord(before) || endsWithWord(needle) && startsWithWord(after) ||
				isFlag && strings.HasPrefix(after, "-")
			if !joined && !yield(at) {
				return
			}
			from = at + 1
		}
	}
}

func (f SourceFile) isWholeString(at, length int) bool {
	const quotes = "\"'`"
	end := at + length
	return at > 0 && end < len(f.text) && strings.IndexByte(quotes, f.text[at-1]) >= 0 && strings.IndexByte(quotes+"=", f.text[end]) >= 0
}

// respelling looks outside comments for the last part of a name, in any case and with any word separator.
func (f SourceFile) respelling(needle string) (Occurrence, int) {
	name := strings.TrimLeft(needle[strings.LastIndexAny(needle, ".:>#")+1:], "-@$")
	isFlag := strings.HasPrefix(needle, "--")
	if isFlag {
		// Many flag libraries are given the name without its dashes.
		for at := range wholeMatches(f.text, name) {
			if f.regions[at] == inString && f.isWholeString(at, len(name)) {
				return WithinString, at
			}
		}
		name = strings.TrimPrefix(name, "no-")
	}
	lower := lowerASCII(f.text)
	for _, separator := range []string{"-", "_", ""} {
		spelling := strings.NewReplacer("-", separator, "_", separator).Replace(lowerASCII(name))
		for at := range wholeMatches(lower, spelling) {
			otherFlag := isFlag && (strings.HasSuffix(lower[:at], "-") || strings.HasPrefix(lower[at+len(spelling):], "-"))
			if f.regions[at] != inComment && !otherFlag {
				return Respelled, at
			}
		}
	}
	return Nowhere, 0
}

// lowerASCII lowers text and keeps every byte's offset.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

// regroupedImport finds one statement that holds every word of an import,
// however it is wrapped, quoted or grouped with others. It returns -1 if none does.
func (f SourceFile) regroupedImport(statement string) int {
	wanted := wordsOf(statement)
	for _, keyword := range []string{"import", "use", "using", "include", "require"} {
		if !slices.Contains(wanted, keyword) {
			continue
		}
		for at := range wholeMatches(f.text, keyword) {
			if f.regions[at] != inCode {
				continue
			}
			held := wordsOf(f.statementAround(at))
			if !slices.ContainsFunc(wanted, func(w string) bool { return !listed("const let var", w) && !slices.Contains(held, w) }) {
				return at
			}
		}
	}
	return -1
}

// statementAround returns the line at offset at, and those that its brackets carry it over, without comments.
func (f SourceFile) statementAround(at int) string {
	const maxLead, maxStatement = 256, 8192
	start := max(0, at-maxLead)
	start += strings.LastIndexByte(f.text[start:at], '\n') + 1
	var statement strings.Builder
	for i, depth := start, 0; i < min(len(f.text), at+maxStatement) && (f.text[i] != '\n' || depth > 0); i++ {
		switch b := f.text[i]; {
		case f.regions[i] == inComment:
			statement.WriteByte(' ')
			continue
		case f.regions[i] == inCode && (b == '(' || b == '{'):
			depth++
		case f.regions[i] == inCode && (b == ')' || b == '}'):
			depth--
		}
		statement.WriteByte(f.text[i])
	}
	return statement.String()
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
}
