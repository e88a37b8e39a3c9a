package hosts

import (
	"bytes"
	"hash/fnv"
	"maps"
	"slices"
)

// digest is the same in every process, so it may be stored.
func digest(parts ...[]byte) uint64 {
	sum := fnv.New64a()
	for _, part := range parts {
		sum.Write(part)
		sum.Write([]byte{0})
	}
	return sum.Sum64()
}

// resultDigest is zero if there is no result.
func resultDigest(parts ...[]byte) uint64 {
	if !slices.ContainsFunc(parts, func(part []byte) bool { return len(part) > 0 }) {
		return 0
	}
	return digest(parts...)
}

// without returns a short stand-in for a JSON object that depends neither on
// the order of its members nor on those that varies selects. Other values stand for themselves.
func without(object view, varies func(key string) bool) []byte {
	if !object.isObject() {
		return object
	}
	members := as[map[string]view](object)
	sum := fnv.New64a()
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !varies(key) {
			sum.Write([]byte(key + ":"))
			sum.Write(members[key])
		}
	}
	return sum.Sum(nil)
}

// aroundLine returns what comes before and after the first line of a JSON string that starts with label.
func aroundLine(text view, label string) (before, after []byte) {
	before, line, _ := bytes.Cut(text, []byte(`\n`+label))
	_, after, _ = bytes.Cut(line, []byte(`\n`))
	return before, after
}
