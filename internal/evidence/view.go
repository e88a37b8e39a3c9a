package evidence

import (
	"slices"

	"dosd/kernel/verify"
)

// nodeSet is a set of an index's nodes. The nil set is empty.
type nodeSet []uint64

func (s nodeSet) has(n serial) bool { return int(n/64) < len(s) && s[n/64]&(1<<(n%64)) != 0 }

// walk returns known together with the ancestors of tips, and calls visit for
// each node that it adds. known must hold the ancestors of its own members.
func (x *index) walk(known nodeSet, visit func(serial), tips ...serial) nodeSet {
	reached := make(nodeSet, len(x.nodes)/64+1)
	copy(reached, known)
	for stack := slices.Clone(tips); len(stack) > 0; {
		n := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !reached.has(n) {
			reached[n/64] |= 1 << (n % 64)
			visit(n)
			stack = append(stack, x.parents(n)...)
		}
	}
	return reached
}

func (x *index) ancestors(tip serial) nodeSet { return x.walk(nil, func(serial) {}, tip) }

// view is an index as seen from one HEAD.
type view struct {
	head      serial
	ancestors nodeSet
	// reverting holds the commits that revert an ancestor.
	reverting map[serial]bool
	// revertedBy leads from a commit to the standing revert that undoes it.
	revertedBy map[serial]serial
}

func (v *view) weight() int { return 8*len(v.ancestors) + 24*(len(v.reverting)+len(v.revertedBy)) }

// viewFrom builds the view from head. Where head descends from an earlier view's, it walks only the commits between.
func (x *index) viewFrom(head serial, earlier *view) *view {
	v := &view{head: head, reverting: map[serial]bool{}, revertedBy: map[serial]serial{}}
	descends := false
	if earlier != nil {
		v.ancestors = x.walk(earlier.ancestors, func(n serial) {
			descends = descends || slices.Contains(x.parents(n), earlier.head)
		}, head)
	}
	if !descends {
		v.ancestors = x.ancestors(head)
	}
	// Newest first, so that a revert's own fate is known before it is applied.
	slices.SortFunc(x.reverts, func(a, b revert) int { return x.newerFirst(a.by, b.by) })
	for _, r := range x.reverts {
		target := x.findAmong(r.hash, v.ancestors.has)
		if target == none || !v.ancestors.has(r.by) {
			continue
		}
		v.reverting[r.by] = true
		if _, undone := v.revertedBy[r.by]; !undone {
			for _, n := range x.broughtBy(target) {
				v.revertedBy[n] = r.by
			}
		}
	}
	return v
}

// broughtBy returns what reverting n undoes: n, and for a merge all that its first parent lacks.
func (x *index) broughtBy(n serial) []serial {
	parents := x.parents(n)
	if len(parents) < 2 {
		return []serial{n}
	}
	if x.merged[n] == nil {
		x.walk(x.ancestors(parents[0]), func(brought serial) { x.merged[n] = append(x.merged[n], brought) }, n)
	}
	return x.merged[n]
}

func (x *index) commit(n serial, v *view) verify.Commit {
	commit := verify.Commit{ID: x.id(n), Reverts: v.reverting[n]}
	commit.Subject, commit.Notes = x.message(n)
	if by, ok := v.revertedBy[n]; ok {
		commit.RevertedBy = x.id(by)
	}
	return commit
}
