// Package claim finds the checkable claims in an agent's final message and
// says whether the facts prove one false. It prefers a miss to a wrong block:
// a sentence is a claim only if it fits a narrow grammar, and a claim is
// refuted only on evidence.
package claim

import (
	"slices"
	"strings"
)

// Kind is what a claim asserts.
type Kind string

// The kinds of claim.
const (
	// Shipped is a DOS-CLAIM marker, or a find of the strict heuristic.
	Shipped Kind = "shipped"
	// Commit is a commit hash given as the agent's own work.
	Commit    Kind = "commit"
	Committed Kind = "committed"
	Pushed    Kind = "pushed"
	TestsPass Kind = "tests-pass"
	Done      Kind = "done"
)

// Claim is one checkable statement.
type Claim struct {
	Kind Kind
	// Text is the sentence that makes the claim, shortened if long.
	Text string
	// Hash is set, in lower case, for Commit.
	Hash string
	// Plan and Phase are set for Shipped, and Heuristic if no marker gave them.
	Plan, Phase string
	Heuristic   bool

	extent extent
	// state is true for "it is committed", which holds whoever committed it.
	state bool
	// named are the files that were committed, or the command that ran the tests.
	named []string
}

// extent is how much a claim covers.
type extent int

const (
	// part is a claim about some of the work: "the parser tests pass".
	part extent = iota - 1
	unstated
	// whole is a claim about all of it: "everything is committed".
	whole
)

// Key is equal for the same claim in other words.
func (c Claim) Key() string {
	switch c.Kind {
	case Shipped:
		return string(c.Kind) + " " + c.Plan + " " + c.Phase
	case Commit:
		return string(c.Kind) + " " + c.Hash[:min(len(c.Hash), shortHash)]
	default:
		return string(c.Kind)
	}
}

const (
	// maxClaims bounds the claims of one message, since each costs the caller a question to git.
	maxClaims = 32
	// maxMessageBytes is how much of a message is read: half from each end.
	maxMessageBytes = 32 << 10
)

// Read returns the claims of a message in order, one for each Key.
// With strict, a phase name such as CART3 on a line that says it is done counts as a marker.
func Read(message string, strict bool) []Claim {
	var claims claimSet
	var prose []line
	for l := range lines(shorten(message)) {
		if marker, ok := readMarker(l.text); ok {
			claims.add(marker)
			continue
		}
		if strict {
			claims.add(readPhases(l.text)...)
		}
		if l.place == quoted {
			continue
		}
		prose = append(prose, l)
		if l.place != planned && mayClaim(l.text) {
			claims.add(readLine(l)...)
		}
	}
	return qualify(claims, prose)
}

type claimSet []Claim

// add keeps the widest claim of each key.
func (set *claimSet) add(claims ...Claim) {
	for _, c := range claims {
		key := c.Key()
		i := slices.IndexFunc(*set, func(old Claim) bool { return old.Kind == c.Kind && old.Key() == key })
		c.Text = excerpt(c.Text)
		switch {
		case i < 0 && len(*set) < maxClaims:
			*set = append(*set, c)
		case i >= 0 && (c.extent > (*set)[i].extent || (*set)[i].Heuristic && !c.Heuristic):
			(*set)[i] = c
		}
	}
}

func excerpt(text string) string {
	const limit = 160
	if text = strings.TrimSpace(text); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
