package lab

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"
)

// BlockSize is how many consecutive record numbers one [Postings] covers.
const BlockSize = 1024

// Postings lists the failures in one block that hold one word. Each takes two
// bytes: its offset in the block, and a bit for a word that describes the attempt.
type Postings []byte

const (
	postingBytes = 2
	headlineBit  = 1 << 15
)

// With returns the postings with a record added.
func (p Postings) With(number uint64, headline bool) Postings {
	entry := uint16(number % BlockSize)
	if headline {
		entry |= headlineBit
	}
	return binary.BigEndian.AppendUint16(slices.Clip(p), entry)
}

// Without returns the postings with a record left out.
func (p Postings) Without(number uint64) Postings {
	for at := 0; at < len(p); at += postingBytes {
		if uint64(binary.BigEndian.Uint16(p[at:])%BlockSize) == number%BlockSize {
			return slices.Concat(p[:at], p[at+postingBytes:])
		}
	}
	return p
}

// Block is one word's postings among the records from Index times [BlockSize] on.
type Block struct {
	Index uint64
	Postings
}

// Ranked is a record's number and its score.
type Ranked struct {
	Number uint64
	Score  float32
}

// Rank returns the best matches, given each query word's blocks and the number
// of failures. A word counts for more the rarer it is, and a quarter more where
// it describes the attempt. Among equals the newest wins.
func Rank(words [][]Block, failures, limit int) (best []Ranked) {
	byBlock := map[uint64][]func(*[BlockSize]float32){}
	var order []uint64
	for _, blocks := range words {
		holders := 0
		for _, block := range blocks {
			holders += len(block.Postings) / postingBytes
		}
		weight := float32(1 + math.Log(float64(max(failures, holders)+1)/float64(holders+1)))
		weights := [2]float32{weight, 1.25 * weight}
		for _, block := range blocks {
			order = append(order, block.Index)
			byBlock[block.Index] = append(byBlock[block.Index], func(scores *[BlockSize]float32) {
				for p := block.Postings; len(p) >= postingBytes; p = p[postingBytes:] {
					entry := binary.BigEndian.Uint16(p)
					scores[entry%BlockSize] += weights[entry/headlineBit]
				}
			})
		}
	}
	slices.Sort(order)
	var scores [BlockSize]float32
	var toBeat float32
	for _, index := range slices.Backward(slices.Compact(order)) {
		clear(scores[:])
		for _, score := range byBlock[index] {
			score(&scores)
		}
		for offset := BlockSize - 1; offset >= 0; offset-- {
			if score := scores[offset]; score > toBeat {
				at, _ := slices.BinarySearchFunc(best, score, func(r Ranked, score float32) int { return cmp.Or(cmp.Compare(score, r.Score), -1) })
				if best = slices.Insert(best, at, Ranked{index*BlockSize + uint64(offset), score}); len(best) >= limit {
					best, toBeat = best[:limit], best[limit-1].Score
				}
			}
		}
	}
	return best
}

// Hit is a failure that a search found.
type Hit struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Age     string    `json:"age"`
	Score   float32   `json:"score"`
	Summary string    `json:"summary"`
	Attempt
	// Status is where the hypothesis stands now, while its fork is on record.
	Status Status `json:"status,omitempty"`
	// Excerpt is the line of output that has most of the query's words, else the last.
	Excerpt string `json:"excerpt,omitempty"`
	// ChangedSince lists the touched files that are no longer what the attempt started from.
	ChangedSince []string `json:"changed_since,omitempty"`
}

// Excerpt picks the line of a command's output that best answers a query's words.
func (o Outcome) Excerpt(query []string) string {
	const longest = 240
	best, most := "", 0
	for line := range strings.Lines(o.Stdout + "\n" + o.Stderr) {
		count := len(slices.DeleteFunc(Words(line), func(word string) bool { return !slices.Contains(query, word) }))
		if line = strings.TrimSpace(line); line != "" && count >= most {
			best, most = line, count
		}
	}
	return best[:min(len(best), longest)]
}
