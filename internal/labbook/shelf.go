package labbook

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"

	"dosd/internal/store"
	"dosd/kernel/lab"
)

// Each key is a lab's key, one of these letters, a subject, a NUL and, except
// for a counter, a big-endian number: a record's, or for a word a block's.
const (
	recordTable   = "r" // no subject; the value is the record as JSON
	nameIndex     = "n" // a kind, a colon and a name
	treeIndex     = "t" // a tree that the record needs
	execIndex     = "x" // the tree that an execution ran on
	childIndex    = "c" // the parent's id
	liveForkIndex = "f" // no subject
	wordIndex     = "w" // a word; the value is its [lab.Postings]
	counterTable  = "#"

	lastNumberKey = "last"
	failuresKey   = "failures"
)

// shelf is one lab's part of the store. Gets see its own changes; scans do not.
type shelf struct {
	pages store.LabPages
	lab   string
	// changed holds nil for a deleted key.
	changed map[string][]byte
}

func (s *shelf) key(table, subject string) string { return s.lab + table + subject + "\x00" }

func digits(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func (s *shelf) get(key string) []byte {
	if value, changed := s.changed[key]; changed {
		return value
	}
	return s.pages.Get(key)
}

// flush adds the changes in key order, which bbolt inserts fastest.
func (s *shelf) flush(batch *store.Batch) {
	for _, key := range slices.Sorted(maps.Keys(s.changed)) {
		batch.PutLab(key, slices.Clone(s.changed[key]))
	}
}

// count adds to a counter, and returns it.
func (s *shelf) count(name string, delta int) (count int) {
	key := s.key(counterTable, name)
	if value := s.get(key); value != nil {
		count = int(binary.BigEndian.Uint64(value))
	}
	if count += delta; delta != 0 {
		s.changed[key] = []byte(digits(uint64(count)))
	}
	return count
}

// latest returns the highest numbers under a prefix, lowest first.
func (s *shelf) latest(prefix string, limit int) (numbers []uint64) {
	for rest := range s.pages.Backward(prefix) {
		if len(numbers) == limit {
			break
		}
		numbers = append(numbers, binary.BigEndian.Uint64(rest))
	}
	slices.Reverse(numbers)
	return numbers
}

func (s *shelf) liveForkCount() int { return len(s.latest(s.key(liveForkIndex, ""), lab.MaxForks)) }

// record returns nil if there is none.
func (s *shelf) record(number uint64) (r *lab.Record, err error) {
	if data := s.get(s.key(recordTable, "") + digits(number)); data != nil {
		err = store.DecodeLab(data, &r)
	}
	return r, err
}

func (s *shelf) records(numbers []uint64) ([]*lab.Record, error) {
	records := make([]*lab.Record, 0, len(numbers))
	for _, number := range numbers {
		r, err := s.record(number)
		if err != nil {
			return nil, err
		} else if r != nil {
			records = append(records, r)
		}
	}
	return records, nil
}

// nameKey is no other name's prefix, whatever bytes the name holds.
func (s *shelf) nameKey(kind lab.Kind, name string) string {
	return s.key(nameIndex, string(kind)+":"+digits(uint64(len(name)))+name)
}

// find returns the record that an id or a name stands for, or nil. An empty kind is any.
func (s *shelf) find(ref string, kind lab.Kind) (*lab.Record, error) {
	if number := lab.Number(ref); number != 0 {
		r, err := s.record(number)
		if r == nil || r.ID != ref || kind != "" && r.Kind() != kind {
			return nil, err
		}
		return r, err
	}
	bearers := []uint64{0}
	for _, named := range []lab.Kind{lab.SnapshotKind, lab.ForkKind} {
		if kind == "" || kind == named {
			bearers = append(bearers, s.latest(s.nameKey(named, ref), 1)...)
		}
	}
	return s.record(slices.Max(bearers))
}

// indexes returns the prefixes under which a record's number is filed.
func (s *shelf) indexes(r *lab.Record) (prefixes []string) {
	file := func(when bool, prefix string) {
		if when {
			prefixes = append(prefixes, prefix)
		}
	}
	file(r.Name != "", s.nameKey(r.Kind(), r.Name))
	file(r.Parent != "", s.key(childIndex, r.Parent))
	file(r.Exec != nil, s.key(execIndex, r.Tree))
	file(r.Fork != nil && !r.Fork.Discarded, s.key(liveForkIndex, ""))
	for _, tree := range r.Trees() {
		file(true, s.key(treeIndex, tree))
	}
	return prefixes
}

func (s *shelf) add(r *lab.Record) {
	data, _ := json.Marshal(r) // plain data always encodes
	s.file(r, data, []byte{}, 1, lab.Postings.With)
}

func (s *shelf) remove(r *lab.Record) {
	s.file(r, nil, nil, -1, func(p lab.Postings, number uint64, _ bool) lab.Postings { return p.Without(number) })
}

// file sets every key that mentions a record, so that adding and removing cannot disagree on which.
func (s *shelf) file(r *lab.Record, data, entry []byte, delta int, post func(lab.Postings, uint64, bool) lab.Postings) {
	number := lab.Number(r.ID)
	s.changed[s.key(recordTable, "")+digits(number)] = data
	for _, prefix := range s.indexes(r) {
		s.changed[prefix+digits(number)] = entry
	}
	if r.Attempt() != nil {
		s.count(failuresKey, delta)
	}
	for word, headline := range r.Terms() {
		key := s.key(wordIndex, word) + digits(number/lab.BlockSize)
		if s.changed[key] = post(s.get(key), number, headline); len(s.changed[key]) == 0 {
			s.changed[key] = nil
		}
	}
}
