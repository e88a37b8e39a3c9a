package evidence

import (
	"cmp"
	"slices"

	"dosd/kernel/verify"
)

func bucketOf(key verify.Key) uint16 { return uint16(key ^ key>>16) }

// search returns, newest first, the eligible nodes that have every key of some probe.
func (x *index) search(probes [][]verify.Key, eligible func(serial) bool) []serial {
	var found []serial
	for _, probe := range probes {
		found = append(found, x.carrying(probe)...)
	}
	found = slices.DeleteFunc(found, func(n serial) bool { return !eligible(n) })
	slices.SortFunc(found, x.newerFirst)
	return slices.Compact(found)
}

func (x *index) carrying(keys []verify.Key) []serial {
	if len(keys) == 0 { // a name that is all punctuation
		every := make([]serial, len(x.nodes))
		for n := range every {
			every[n] = serial(n)
		}
		return every
	}
	lists := make([][]serial, len(keys))
	for i, key := range keys {
		lists[i] = x.postings[bucketOf(key)]
	}
	slices.SortFunc(lists, func(a, b []serial) int { return cmp.Compare(len(a), len(b)) })
	common := lists[0]
	for _, list := range lists[1:] {
		common = intersect(common, list)
	}
	return common
}

// intersect gallops through long, so its cost follows the length of short.
func intersect(short, long []serial) []serial {
	var both []serial
	for _, n := range short {
		reach := 1
		for reach < len(long) && long[reach-1] < n {
			reach *= 2
		}
		at, found := slices.BinarySearch(long[:min(reach, len(long))], n)
		if long = long[at:]; found {
			both = append(both, n)
		}
	}
	return both
}
