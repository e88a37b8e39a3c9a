package lab

import (
	"context"
	"path/filepath"

	"dosd/client"
	"dosd/kernel/lab"
)

// LineageParams is the parameters of [Service.Lineage].
type LineageParams struct {
	client.Origin
	ID    string `json:"id,omitempty" arg:"ID" help:"An id, label or fork name: show that record in full, and what is beneath it."`
	Limit int    `json:"limit,omitempty" help:"How many records to draw; default 100."`
}

// Traced is the result of [Service.Lineage].
type Traced struct {
	// Record is the one asked for, and Status its hypothesis's if it is a fork.
	Record *lab.Record `json:"record,omitempty"`
	Status lab.Status  `json:"status,omitempty"`
	lab.Lineage
}

// Lineage draws the tree of attempts.
func (s Service) Lineage(ctx context.Context, p LineageParams) (result Traced, err error) {
	at, err := s.find(ctx, p.Origin)
	if err != nil {
		return result, err
	}
	if p.ID != "" {
		if result.Record, err = at.lookUp(ctx, p.ID, ""); err != nil {
			return result, err
		} else if result.Record.Fork != nil {
			result.Status = result.Record.Status()
		}
	}
	result.Lineage, err = client.LabLineage.Call(ctx, s.Daemon, client.LabFindParams{LabKey: at.key, Ref: p.ID, Limit: p.Limit})
	return result, err
}

// SearchParams is the parameters of [Service.Search].
type SearchParams struct {
	client.Origin
	Query string `json:"query" required:"true" help:"Words, in any order."`
	Limit int    `json:"limit,omitempty" help:"At most this many; default 10."`
}

// Found is the result of [Service.Search].
type Found struct {
	Hits           []lab.Hit `json:"hits"`
	Interpretation string    `json:"interpretation"`
}

// Search finds past failures.
func (s Service) Search(ctx context.Context, p SearchParams) (found Found, err error) {
	if err := lab.CheckTexts("query", p.Query); err != nil {
		return found, err
	}
	at, err := s.find(ctx, p.Origin)
	if err != nil {
		return found, err
	}
	if found.Hits, err = client.LabSearch.Call(ctx, s.Daemon, client.LabSearchParams{LabKey: at.key, Query: p.Query, Limit: p.Limit}); err != nil {
		return found, err
	}
	same := map[lab.Touched]bool{}
	for i, hit := range found.Hits {
		for _, file := range hit.Touched {
			if _, known := same[file]; !known {
				same[file] = holds(filepath.Join(at.here.checkout(), file.Path), file.Blob)
			}
			if !same[file] {
				found.Hits[i].ChangedSince = append(found.Hits[i].ChangedSince, file.Path)
			}
		}
	}
	if found.Interpretation = "These were tried, and failed. One whose files have changed since may go differently now."; len(found.Hits) == 0 {
		found.Interpretation = "No recorded failure has any of these words."
	}
	return found, nil
}
