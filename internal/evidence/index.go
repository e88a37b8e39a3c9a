package evidence

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"dosd/internal/git"
	"dosd/kernel/verify"
)

// serial numbers a commit within one index, in the order read.
type serial = int32

const none serial = -1

// index holds every commit read so far from one repository, whatever branch it
// is on. Commits never change, so it only grows: an amend, a reset or a switch
// of branch is just another [view] of it. Its bulk holds no pointers, which
// keeps it small and out of the garbage collector's way.
type index struct {
	grammar verify.Grammar
	nodes   []node
	ids     []byte // idSize bytes for each node
	idSize  int
	text    []byte   // each node's subject, a newline and its notes
	edges   []serial // each node's parents
	// byPrefix leads from an id's first digits to the last node that has them.
	byPrefix map[uint32]serial
	// postings lists, in rising order, the nodes that carry a key. Keys are cut
	// to 16 bits, which bounds the table however many words a history has.
	postings     map[uint16][]serial
	postingCount int
	reverts      []revert
	// merged remembers what each reverted merge brought in.
	merged map[serial][]serial

	// While a read is unfinished, wanted holds the commits still to come, and
	// unlinked the parents of the last nodes. The next read carries on from there.
	wanted   map[string]struct{}
	unlinked [][]string
}

type node struct {
	textEnd int64
	// time is the commit's date, raised to its parents' where clocks disagreed.
	time     int64
	edgesEnd int32
	// depth is the length of the longest path to a root, counting from one.
	depth      int32
	samePrefix serial
}

// revert says that the message of by names a commit as reverted.
type revert struct {
	by   serial
	hash string
}

func newIndex(grammar verify.Grammar) *index {
	return &index{
		grammar: grammar, byPrefix: map[uint32]serial{}, postings: map[uint16][]serial{},
		merged: map[serial][]serial{}, wanted: map[string]struct{}{},
	}
}

// weight estimates the index's memory in bytes.
func (x *index) weight() int {
	const fixed, perPrefix, perPostingList, perPosting, perRevert, perUnlinked = 4096, 20, 64, 6, 96, 256
	return fixed + cap(x.nodes)*int(unsafe.Sizeof(node{})) + cap(x.ids) + cap(x.text) + 4*cap(x.edges) +
		perPrefix*len(x.byPrefix) + perPostingList*len(x.postings) + perPosting*x.postingCount +
		perRevert*len(x.reverts) + perUnlinked*len(x.unlinked)
}

// include reads the tips and whichever of their ancestors are new. It stops
// git as soon as it meets known history on every side, so a new commit costs
// only itself. After an error, other than from ctx, the index is unusable.
func (x *index) include(ctx context.Context, repo *git.Repo, tips ...string) error {
	for _, tip := range tips {
		x.want(tip)
	}
	if len(x.wanted) == 0 {
		x.link()
		return nil
	}
	return x.read(ctx, repo, slices.Collect(maps.Keys(x.wanted)))
}

// read is include for revisions that git is to resolve.
func (x *index) read(ctx context.Context, repo *git.Repo, revs []string) error {
	err := repo.Log(ctx, git.LogQuery{Revs: revs}, func(entry git.LogEntry) bool {
		if x.find(entry.ID) == none {
			x.add(entry)
		}
		return len(x.wanted) > 0
	})
	if err != nil {
		return err
	}
	for id := range x.wanted {
		return fmt.Errorf("git cannot read commit %s", id)
	}
	x.link()
	return nil
}

func (x *index) want(id string) {
	if x.find(id) == none {
		x.wanted[id] = struct{}{}
	}
}

func (x *index) add(entry git.LogEntry) {
	n := serial(len(x.nodes))
	digest := x.grammar.Digest(entry.Subject, entry.Body)
	x.idSize = len(entry.ID) / 2
	x.ids, _ = hex.AppendDecode(x.ids, []byte(entry.ID)) // git wrote it
	x.text = append(append(append(x.text, entry.Subject...), '\n'), digest.Notes...)
	prefix := prefixOf(entry.ID)
	x.nodes = append(x.nodes, node{textEnd: int64(len(x.text)), time: entry.Time, samePrefix: x.lastWith(prefix)})
	x.byPrefix[prefix] = n
	for _, key := range digest.Keys {
		if list := x.postings[bucketOf(key)]; len(list) == 0 || list[len(list)-1] != n {
			x.postings[bucketOf(key)] = append(list, n)
			x.postingCount++
		}
	}
	for _, hash := range digest.Reverts {
		x.reverts = append(x.reverts, revert{n, strings.Clone(hash)})
	}
	delete(x.wanted, entry.ID)
	for i, parent := range entry.Parents {
		entry.Parents[i] = strings.Clone(parent) // or it would keep the whole message alive
		x.want(entry.Parents[i])
	}
	x.unlinked = append(x.unlinked, entry.Parents)
}

// link joins the nodes just read to their parents, then ranks them.
func (x *index) link() {
	first := serial(len(x.nodes) - len(x.unlinked))
	for i, parents := range x.unlinked {
		for _, parent := range parents {
			x.edges = append(x.edges, x.find(parent))
		}
		x.nodes[int(first)+i].edgesEnd = int32(len(x.edges))
	}
	x.unlinked = nil
	var stack []serial
	for n := serial(len(x.nodes)) - 1; n >= first; n-- {
		for stack = append(stack, n); len(stack) > 0; {
			top, height := stack[len(stack)-1], len(stack)
			depth, time := int32(0), x.nodes[top].time
			for _, parent := range x.parents(top) {
				if x.nodes[parent].depth == 0 {
					stack = append(stack, parent)
				}
				depth, time = max(depth, x.nodes[parent].depth), max(time, x.nodes[parent].time)
			}
			if len(stack) == height {
				x.nodes[top].depth, x.nodes[top].time = depth+1, time
				stack = stack[:height-1]
			}
		}
	}
}

// newerFirst orders commits by date, children before parents, whatever order they were read in.
func (x *index) newerFirst(a, b serial) int {
	if order := cmp.Or(cmp.Compare(x.nodes[b].time, x.nodes[a].time), cmp.Compare(x.nodes[b].depth, x.nodes[a].depth)); order != 0 {
		return order
	}
	return bytes.Compare(x.rawID(a), x.rawID(b))
}

func (x *index) previous(n serial) node {
	if n == 0 {
		return node{}
	}
	return x.nodes[n-1]
}

func (x *index) parents(n serial) []serial {
	return x.edges[x.previous(n).edgesEnd:x.nodes[n].edgesEnd]
}

func (x *index) message(n serial) (subject, notes string) {
	subject, notes, _ = strings.Cut(string(x.text[x.previous(n).textEnd:x.nodes[n].textEnd]), "\n")
	return subject, notes
}

func (x *index) rawID(n serial) []byte { return x.ids[int(n)*x.idSize:][:x.idSize] }
func (x *index) id(n serial) string    { return hex.EncodeToString(x.rawID(n)) }

func prefixOf(hash string) uint32 {
	prefix, _ := strconv.ParseUint(hash[:verify.MinAbbrev], 16, 32) // callers pass hex
	return uint32(prefix)
}

func (x *index) lastWith(prefix uint32) serial {
	if n, ok := x.byPrefix[prefix]; ok {
		return n
	}
	return none
}

func (x *index) find(id string) serial {
	return x.findAmong(id, func(serial) bool { return true })
}

// findAmong returns the one eligible node whose id starts with hash, or none.
func (x *index) findAmong(hash string, eligible func(serial) bool) serial {
	found := none
	var buffer [64]byte
	for n := x.lastWith(prefixOf(hash)); n != none; n = x.nodes[n].samePrefix {
		if id := hex.AppendEncode(buffer[:0], x.rawID(n)); len(hash) <= len(id) && string(id[:len(hash)]) == hash && eligible(n) {
			if found != none {
				return none
			}
			found = n
		}
	}
	return found
}
