package lease

import (
	"container/list"
	"iter"

	"github.com/armon/go-radix"
)

// shelf files values under string keys, oldest first, and finds them by key or
// by keys that are prefixes of one another.
type shelf[V any] struct{ tree *radix.Tree }

// slot is where a value was filed.
type slot struct {
	tree    *radix.Tree
	key     string
	values  *list.List
	element *list.Element
}

func newShelf[V any]() shelf[V] { return shelf[V]{radix.New()} }

func (s shelf[V]) add(key string, value V) slot {
	found, ok := s.tree.Get(key)
	if !ok {
		found = list.New()
		s.tree.Insert(key, found)
	}
	values := found.(*list.List)
	return slot{s.tree, key, values, values.PushBack(value)}
}

func (s slot) clear() {
	if s.values.Remove(s.element); s.values.Len() == 0 {
		s.tree.Delete(s.key)
	}
}

// at yields the values filed under key.
func (s shelf[V]) at(key string) iter.Seq[V] {
	return func(yield func(V) bool) {
		if found, ok := s.tree.Get(key); ok {
			each(found.(*list.List), yield)
		}
	}
}

// related yields the values whose key is a prefix of key, or has key as its prefix.
func (s shelf[V]) related(key string) iter.Seq[V] {
	return func(yield func(V) bool) {
		s.walk(key, func(values *list.List) bool { return each(values, yield) })
	}
}

// countRelated counts what related would yield, giving up at limit.
func (s shelf[V]) countRelated(key string, limit int) (count int) {
	s.walk(key, func(values *list.List) bool {
		count += values.Len()
		return count < limit
	})
	return min(count, limit)
}

func (s shelf[V]) walk(key string, visit func(*list.List) bool) {
	stopped := false
	s.tree.WalkPath(key, func(at string, values any) bool {
		stopped = at != key && !visit(values.(*list.List))
		return stopped
	})
	if !stopped {
		s.tree.WalkPrefix(key, func(_ string, values any) bool { return !visit(values.(*list.List)) })
	}
}

func each[V any](values *list.List, yield func(V) bool) bool {
	for element := values.Front(); element != nil; element = element.Next() {
		if !yield(element.Value.(V)) {
			return false
		}
	}
	return true
}
