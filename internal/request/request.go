// Package request reads a caller's claim against its workspace, the same way
// for the daemon and for an arbitration that needs none.
package request

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"dosd/client"
	"dosd/internal/workspace"
	"dosd/kernel"
	"dosd/lease"
)

// MaxName is the longest owner, lane, resource or step id, in bytes.
const MaxName = 256

// Claim is a request, with what it is judged against.
type Claim struct {
	kernel.Request
	Workspace workspace.Workspace
	Config    *workspace.Config
	// described holds the leases that the caller passed in, if any.
	described *lease.Table
}

// Read checks and resolves what a caller wants.
func Read(dir string, want client.Want, described []client.LiveLease) (*Claim, error) {
	ws, err := workspace.Find(dir)
	if err != nil {
		return nil, err
	}
	c := &Claim{Workspace: ws, Request: kernel.Request{Lane: want.Lane, Kind: want.Kind, Shared: want.Shared}}
	if c.Config, err = ws.Config(); err != nil {
		return nil, err
	}
	if c.Region, err = ws.Region(want.Tree); err != nil {
		return nil, err
	}
	if c.Resources, err = resources(want); err != nil {
		return nil, err
	}
	if err := CheckName("lane", want.Lane); err != nil {
		return nil, err
	}
	if len(described) > 0 {
		c.described = lease.NewTable()
	}
	for i, live := range described {
		region, err := ws.Region(live.Tree)
		if err != nil {
			return nil, fmt.Errorf("lease %d of those passed in: %w", i+1, err)
		}
		held := &lease.Lease{Claim: c.Config.Lanes.Claim(live.Lane, live.LaneKind, region), Holder: lease.Holder{Owner: live.Owner}}
		held.Resources, held.Shared, held.Checkout = live.Resources, live.Shared, live.Checkout
		c.described.Add(held)
	}
	return c, nil
}

func resources(want client.Want) ([]string, error) {
	names := want.Resources
	if want.Resource != "" {
		names = append(slices.Clip(names), want.Resource)
	}
	if len(names) > lease.MaxGlobs {
		return nil, fmt.Errorf("%d resources; the limit is %d", len(names), lease.MaxGlobs)
	}
	for i, name := range names {
		if names[i] = strings.TrimSpace(name); names[i] == "" {
			return nil, errors.New("a resource needs a name")
		}
		if err := CheckName("resource", name); err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// CheckName refuses a name that is too long.
func CheckName(what, name string) error {
	if len(name) > MaxName {
		return fmt.Errorf("%s %.40q… has %d bytes; the limit is %d", what, name, len(name), MaxName)
	}
	return nil
}

// Decide arbitrates against the leases that the caller described, and then
// against actual, which may be nil.
func (c *Claim) Decide(actual kernel.Obstacles, now time.Time) kernel.Decision {
	if c.described == nil && actual != nil {
		return kernel.Arbitrate(c.Config.Lanes, c.Request, actual, now)
	}
	return kernel.Arbitrate(c.Config.Lanes, c.Request, func(claim *lease.Claim) iter.Seq[lease.Conflict] {
		return func(yield func(lease.Conflict) bool) {
			if c.described != nil {
				for conflict := range c.described.Conflicts(claim, func(*lease.Lease) bool { return true }) {
					if !yield(conflict) {
						return
					}
				}
			}
			if actual != nil {
				actual(claim)(yield)
			}
		}
	}, now)
}
