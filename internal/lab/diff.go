package lab

import (
	"cmp"
	"context"

	"dosd/client"
	"dosd/internal/git"
	"dosd/internal/phrase"
	"dosd/kernel/lab"
)

const patchBytes = 32 << 10

// DiffParams is the parameters of [Service.Diff].
type DiffParams struct {
	client.Origin
	A     string   `json:"a" arg:"A" required:"true" help:"A snapshot, fork or exec, or . for the present files."`
	B     string   `json:"b,omitempty" arg:"B" help:"The other side. Without it: what fork A changed, or A against the present files."`
	Paths []string `json:"paths,omitempty" flag:"path" help:"Only these files or directories."`
}

// Diffed is the result of [Service.Diff].
type Diffed struct {
	A Side `json:"a"`
	B Side `json:"b"`
	// Files lists the first of the FileCount files that differ.
	Files          []git.Stat `json:"files"`
	FileCount      int        `json:"file_count"`
	Patch          string     `json:"patch"`
	Truncated      bool       `json:"truncated,omitempty"`
	Interpretation string     `json:"interpretation"`
}

// Side is one side of a diff, with the results of the commands that ran on just those files.
type Side struct {
	Name   string      `json:"name"`
	Tree   string      `json:"tree"`
	Checks []lab.Check `json:"checks"`
}

// Diff compares two sets of files.
func (s Service) Diff(ctx context.Context, p DiffParams) (d Diffed, err error) {
	at, err := s.open(ctx, p.Origin)
	if err != nil {
		return d, err
	}
	defer at.close()
	for i, path := range p.Paths {
		if p.Paths[i], err = at.here.File(path); err != nil {
			return d, err
		}
	}
	a, err := at.contentOf(ctx, p.A)
	if err != nil {
		return d, err
	}
	var b content
	if d.A.Name, d.B.Name = p.A, cmp.Or(p.B, lab.Here); p.B == "" && a.record != nil && a.record.Fork != nil {
		d.A.Name, d.B.Name, a, b = "the base of "+a.record.Name, p.A, content{tree: a.record.Fork.BaseTree}, a
	} else if b, err = at.contentOf(ctx, d.B.Name); err != nil {
		return d, err
	}
	d.A.Tree, d.B.Tree = a.tree, b.tree
	for _, side := range []*Side{&d.A, &d.B} {
		if side.Checks, err = at.checksOn(ctx, side.Tree); err != nil {
			return d, err
		}
	}
	stats, err := at.git.Stats(ctx, a.tree, b.tree, p.Paths)
	if err != nil {
		return d, err
	}
	d.Files, d.FileCount = stats[:min(len(stats), maxShown)], len(stats)
	patch, whole, err := at.git.Patch(ctx, a.tree, b.tree, p.Paths, patchBytes)
	if d.Patch, d.Truncated, d.Interpretation = patch, !whole, phrase.Count(len(stats), "file")+" changed."; !whole {
		d.Interpretation += " The patch is cut short; name paths to see the rest."
	}
	return d, err
}
