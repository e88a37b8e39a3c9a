package evidence

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// weighted is an LRU cache bounded by the total weight of its values. The newest always stays.
type weighted[K comparable, V any] struct {
	mu            sync.Mutex
	entries       *simplelru.LRU[K, weighed[V]]
	total, budget int
}

type weighed[V any] struct {
	value  V
	weight int
}

// entryWeight stands for the bookkeeping of one cache entry.
const entryWeight = 256

func newWeighted[K comparable, V any](budget int) *weighted[K, V] {
	w := &weighted[K, V]{budget: budget}
	// The only error is for a size below one.
	w.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, e weighed[V]) { w.total -= e.weight })
	return w
}

func (w *weighted[K, V]) get(key K) (V, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry, ok := w.entries.Get(key)
	return entry.value, ok
}

// getOrPut returns key's value, storing a new one of no weight if there is none.
func (w *weighted[K, V]) getOrPut(key K, create func() V) V {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry, ok := w.entries.Get(key)
	if !ok {
		entry.value = create()
		w.entries.Add(key, entry)
	}
	return entry.value
}

func (w *weighted[K, V]) put(key K, value V, weight int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	old, _ := w.entries.Peek(key)
	w.total += weight + entryWeight - old.weight
	w.entries.Add(key, weighed[V]{value, weight + entryWeight})
	for w.total > w.budget && w.entries.Len() > 1 {
		w.entries.RemoveOldest()
	}
}

// pathsWeight estimates the memory that paths hold.
func pathsWeight(paths []string) int {
	weight := 0
	for _, path := range paths {
		weight += len(path) + 32
	}
	return weight
}
