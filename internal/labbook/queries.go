package labbook

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"dosd/client"
	"dosd/internal/phrase"
	"dosd/kernel/lab"
)

// limitOf reads a caller's limit, of which zero is the standard one.
func limitOf(given, standard, most int) (int, error) {
	if given < 0 || given > most {
		return 0, fmt.Errorf("the limit must be from 1 to %d, not %d", most, given)
	}
	return cmp.Or(given, standard), nil
}

// Checks answers [client.LabChecks].
func (b *Book) Checks(_ context.Context, p client.LabTreeParams) ([]lab.Check, error) {
	const considered = 64
	checks := []lab.Check{}
	err := b.read(p.LabKey, func(s *shelf) error {
		execs, err := s.records(s.latest(s.key(execIndex, p.Tree), considered))
		for _, r := range execs {
			checks = lab.WithCheck(checks, r)
		}
		return err
	})
	return checks, err
}

// Lineage answers [client.LabLineage].
func (b *Book) Lineage(_ context.Context, p client.LabFindParams) (lineage lab.Lineage, err error) {
	limit, err := limitOf(p.Limit, 100, 2000)
	if err != nil {
		return lineage, err
	}
	err = b.read(p.LabKey, func(s *shelf) error {
		var records []*lab.Record
		if p.Ref == "" {
			records, err = s.recent(limit)
		} else {
			records, err = s.beneath(p.Ref, limit)
		}
		slices.SortFunc(records, func(a, b *lab.Record) int { return cmp.Compare(lab.Number(a.ID), lab.Number(b.ID)) })
		lineage = lab.Trace(records)
		return err
	})
	return lineage, err
}

// recent returns the latest records and every fork that exists, with the records that they hang beneath.
func (s *shelf) recent(limit int) (records []*lab.Record, err error) {
	seen := map[uint64]bool{}
	for _, number := range append(s.latest(s.key(recordTable, ""), limit), s.latest(s.key(liveForkIndex, ""), lab.MaxForks)...) {
		for !seen[number] {
			seen[number] = true
			r, err := s.record(number)
			if err != nil {
				return nil, err
			} else if r != nil {
				records, number = append(records, r), lab.Number(r.Parent)
			}
		}
	}
	return records, nil
}

// beneath returns a record and its descendants, the nearest first.
func (s *shelf) beneath(ref string, limit int) ([]*lab.Record, error) {
	root, err := s.find(ref, "")
	if root == nil {
		return nil, err
	}
	records := []*lab.Record{root}
	for i := 0; i < len(records); i++ {
		children, err := s.records(s.latest(s.key(childIndex, records[i].ID), limit-len(records)))
		if err != nil {
			return nil, err
		}
		records = append(records, children...)
	}
	return records, nil
}

// Search answers [client.LabSearch]. Of one attempt's repeats it shows the best alone.
func (b *Book) Search(_ context.Context, p client.LabSearchParams) ([]lab.Hit, error) {
	const candidatesPerHit = 20
	limit, err := limitOf(p.Limit, 10, 100)
	if err != nil {
		return nil, err
	}
	query := lab.Words(p.Query)
	if query = query[:min(len(query), lab.MaxQueryWords)]; len(query) == 0 {
		return nil, fmt.Errorf("the query %.40q has no word to search for", p.Query)
	}
	hits := []lab.Hit{}
	err = b.read(p.LabKey, func(s *shelf) error {
		words := make([][]lab.Block, len(query))
		for i, word := range query {
			for index, postings := range s.pages.From(s.key(wordIndex, word), "") {
				words[i] = append(words[i], lab.Block{Index: binary.BigEndian.Uint64(index), Postings: postings})
			}
		}
		shown := map[[3]string]bool{}
		for _, ranked := range lab.Rank(words, s.count(failuresKey, 0), candidatesPerHit*limit) {
			r, err := s.record(ranked.Number)
			if r == nil {
				return err
			}
			hit := lab.Hit{ID: r.ID, At: r.At, Age: phrase.Ago(r.At, time.Now()), Score: ranked.Score, Summary: r.Summary(), Attempt: *r.Attempt()}
			repeat := [3]string{r.In}
			if r.Exec != nil {
				hit.Excerpt = r.Exec.Excerpt(query)
				repeat[1], repeat[2] = r.Exec.Command.String(), hit.Excerpt
			}
			if shown[repeat] {
				continue
			}
			if fork, err := s.find(r.Parent, lab.ForkKind); err != nil {
				return err
			} else if fork != nil {
				hit.Status = fork.Status()
			}
			if shown[repeat], hits = true, append(hits, hit); len(hits) == limit {
				break
			}
		}
		return nil
	})
	return hits, err
}
