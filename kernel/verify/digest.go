package verify

import (
	"slices"
	"strings"

	"dosd/ledger"
)

// Key is the hash of a word. An index from keys to commits lets a query read
// only the few commits that could match it; a collision costs time, not truth.
type Key uint32

// summaryKey is carried by every release or bundle commit.
const summaryKey Key = 0

// MinAbbrev is the fewest hex digits that name a commit.
const MinAbbrev = 7

// Digest is all that verdicts need from a commit's message, besides its subject.
type Digest struct {
	// Notes is the part of the body worth keeping: a summary's whole body, else its stamp-like lines.
	Notes string
	Keys  []Key
	// Reverts holds the hashes, perhaps abbreviated, that follow "This reverts commit".
	Reverts []string
}

// Digest reduces a message. Of the grammar it depends on the bundle prefixes alone.
func (g Grammar) Digest(subject, body string) Digest {
	subject = strings.ToLower(subject)
	digest := Digest{Keys: appendKeys(make([]Key, 0, 16), subject)}
	if g.isSummary(subject) {
		digest.Notes, digest.Keys = body, append(digest.Keys, summaryKey)
	} else {
		var notes strings.Builder
		for line := range strings.Lines(body) {
			if _, _, ok := leadingStamp(strings.TrimLeft(line, "*- ")); ok {
				notes.WriteString(line)
			}
		}
		digest.Notes = notes.String()
	}
	digest.Keys = appendKeys(digest.Keys, strings.ToLower(digest.Notes))
	digest.Reverts = ledger.RevertsIn(body)
	return digest
}

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// appendKeys hashes each run of ASCII letters and digits, the same run with a
// colon that follows it, and each non-ASCII character. A match always starts
// and ends at the edge of such a word, so it has every key of the text it matches.
func appendKeys(keys []Key, text string) []Key {
	const offset, prime = 2166136261, 16777619 // FNV-1a
	hash, inWord := Key(offset), false
	for _, r := range text {
		if r < 0x80 && isAlnum(byte(r)) {
			hash, inWord = (hash^Key(r))*prime, true
			continue
		}
		if inWord {
			if keys = append(keys, hash); r == ':' {
				keys = append(keys, (hash^':')*prime)
			}
			hash, inWord = offset, false
		}
		if r >= 0x80 {
			keys = append(keys, (offset^Key(r))*prime)
		}
	}
	if inWord {
		keys = append(keys, hash)
	}
	return keys
}

// probes returns sets of keys. Any commit that stamps or mentions the phase has all the keys of some set.
func (q *query) probes() [][]Key {
	var probes [][]Key
	for _, phase := range q.mentions {
		probes = append(probes, appendKeys(nil, q.plan+phase.text))
		alone := slices.Clip(appendKeys(nil, phase.text))
		if q.selfNaming(phase) {
			probes = append(probes, alone)
			continue
		}
		probes = append(probes, appendKeys(alone, q.plan))
		if q.shortPlan != "" {
			probes = append(probes, appendKeys(alone, q.shortPlan))
		}
		if !phase.generic {
			probes = append(probes, append(alone, summaryKey), appendKeys(nil, phase.text+":"))
		}
	}
	if q.parent != nil {
		for _, probe := range q.parent.probes() {
			probes = append(probes, appendKeys(probe, q.subPhase))
		}
	}
	return probes
}
