package kernel

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"dosd/lease"
)

// globalLane is the kind, and the default lane, of a claim on the whole repository.
const globalLane = "global"

// LaneTable is the [lanes] table of dos.toml.
type LaneTable struct {
	Concurrent []string            `json:"concurrent" toml:"concurrent"`
	Exclusive  []string            `json:"exclusive" toml:"exclusive"`
	Autopick   []string            `json:"autopick" toml:"autopick"`
	Trees      map[string][]string `json:"trees" toml:"trees"`
	Aliases    map[string]string   `json:"aliases,omitempty" toml:"aliases,omitempty"`
}

// DefaultLanes returns the lanes of a workspace that declares none.
func DefaultLanes() LaneTable {
	return LaneTable{
		Concurrent: []string{"main"}, Exclusive: []string{globalLane}, Autopick: []string{"main"},
		Trees: map[string][]string{"main": {"**/*"}, globalLane: {"**/*"}},
	}
}

// Lanes is a lane table with its trees read. Names compare without case.
type Lanes struct {
	LaneTable
	regions map[string]lease.Region
}

// NewLanes reads a table's trees.
func NewLanes(table LaneTable, readRegion func([]string) (lease.Region, error)) (*Lanes, error) {
	lanes := &Lanes{LaneTable: table, regions: map[string]lease.Region{}}
	for _, list := range []*[]string{&lanes.Concurrent, &lanes.Exclusive, &lanes.Autopick} {
		*list = append([]string{}, *list...)
	}
	if lanes.Trees == nil {
		lanes.Trees = map[string][]string{}
	}
	for name, globs := range table.Trees {
		region, err := readRegion(globs)
		if err != nil {
			return nil, fmt.Errorf("lane %q: %w", name, err)
		}
		lanes.regions[name] = region
	}
	return lanes, nil
}

// Names returns every declared lane, sorted.
func (l *Lanes) Names() []string {
	names := slices.AppendSeq(slices.Concat(l.Concurrent, l.Exclusive), maps.Keys(l.Trees))
	slices.Sort(names)
	return slices.Compact(names)
}

// Resolve returns the lane that an alias stands for, and any other name as it is.
func (l *Lanes) Resolve(name string) string {
	name = strings.TrimSpace(name)
	if lane, ok := lookUp(l.Aliases, name); ok {
		return lane
	}
	return name
}

// Region returns a lane's declared tree, which is empty for an unknown lane.
func (l *Lanes) Region(lane string) lease.Region {
	region, _ := lookUp(l.regions, lane)
	return region
}

// Claim spells out a claim: the alias resolved, an empty region filled from
// the lane's tree, and the kind that the lane really has.
func (l *Lanes) Claim(lane, kind string, region lease.Region) lease.Claim {
	claim := lease.Claim{Lane: l.Resolve(lane), Region: region}
	if strings.EqualFold(kind, globalLane) || among(l.Exclusive, kind) {
		claim.Alone, claim.Kind = true, kind
		if claim.Lane == "" {
			claim.Lane = globalLane
		}
	}
	if region.Empty() {
		claim.Region = l.Region(claim.Lane)
	}
	switch {
	case among(l.Exclusive, claim.Lane):
		claim.Alone, claim.Kind = true, claim.Lane
	case claim.Alone && claim.Region.Empty():
		claim.Region = lease.Beneath(".")
	case claim.Alone:
	case among(l.Concurrent, claim.Lane):
		claim.Kind = "cluster"
	case claim.Lane != "" || !claim.Region.Empty():
		claim.Kind = "keyword"
	}
	return claim
}

// Findings lists what is wrong with the table.
func (l *Lanes) Findings() (findings []string) {
	report := func(format string, args ...any) { findings = append(findings, fmt.Sprintf(format, args...)) }
	for _, lane := range l.Names() {
		if l.Region(lane).Empty() {
			report("lane %q has no tree", lane)
		}
		if among(l.Concurrent, lane) && among(l.Exclusive, lane) {
			report("lane %q is both concurrent and exclusive", lane)
		}
	}
	declared := slices.Concat(l.Concurrent, l.Exclusive)
	for _, lane := range l.Autopick {
		if !among(declared, lane) {
			report("autopick lane %q is not declared concurrent or exclusive", lane)
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(l.Aliases)) {
		if !among(declared, l.Aliases[alias]) {
			report("alias %q points to the undeclared lane %q", alias, l.Aliases[alias])
		}
	}
	for i, lane := range l.Concurrent {
		for _, other := range l.Concurrent[:i] {
			if example, found := l.Region(other).Overlap(l.Region(lane)); found {
				report("concurrent lanes %q and %q overlap, as at %s", other, lane, example)
			}
		}
	}
	return findings
}

func among(names []string, name string) bool {
	return name != "" && slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// lookUp prefers the key as spelled, and else takes the first that differs only in case.
func lookUp[V any](table map[string]V, name string) (V, bool) {
	if value, ok := table[name]; ok || name == "" {
		return value, ok
	}
	best := ""
	for key := range table {
		if strings.EqualFold(key, name) && (best == "" || key < best) {
			best = key
		}
	}
	value, ok := table[best]
	return value, ok && best != ""
}

// nearest returns the candidate that word is most likely a typo of, or "".
func nearest(word string, candidates []string) (best string) {
	word = strings.ToLower(strings.TrimSpace(word))
	limit := 2 + min(len(word), 40)/8
	for _, candidate := range candidates {
		if len(word) > len(candidate)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance <= limit && distance < len(word) {
			best, limit = candidate, distance-1
		}
	}
	return best
}
