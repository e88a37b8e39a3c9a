package kernel

import (
	"fmt"
	"path"
	"slices"

	"dosd/internal/phrase"
)

// ScopeVerdict is whether a change stayed in its lane.
type ScopeVerdict string

// The scope verdicts.
const (
	InScope     ScopeVerdict = "IN_SCOPE"
	ScopeCreep  ScopeVerdict = "SCOPE_CREEP"
	WrongTarget ScopeVerdict = "WRONG_TARGET"
)

// ExitCode is the command line's exit code for v.
func (v ScopeVerdict) ExitCode() int {
	switch v {
	case ScopeCreep:
		return 5
	case WrongTarget:
		return 6
	}
	return 0
}

// ScopeGate is the decision on a change.
type ScopeGate struct {
	Allowed      bool         `json:"allowed"`
	Verdict      ScopeVerdict `json:"verdict"`
	Reason       string       `json:"reason"`
	RefusedFiles []string     `json:"refused_files"`
	Scope        Scope        `json:"scope"`
}

// Scope sorts a change's files by whether they lie in the lane.
type Scope struct {
	Verdict         ScopeVerdict  `json:"verdict"`
	Reason          string        `json:"reason"`
	InScopeFiles    []string      `json:"in_scope_files"`
	OutOfScopeFiles []string      `json:"out_of_scope_files"`
	Evidence        ScopeEvidence `json:"evidence"`
}

// ScopeEvidence is what a [Scope] was judged on.
type ScopeEvidence struct {
	Lane         string   `json:"lane"`
	TouchedFiles []string `json:"touched_files"`
	LaneTree     []string `json:"lane_tree"`
}

// sharedFiles are touched by work in any lane, so they are tolerated as strays.
var sharedFiles = []string{
	"config.py", "__init__.py", "settings.py", "constants.py", "cli.py", "conftest.py", "pyproject.toml", "setup.py", "setup.cfg",
}

// GateScope checks clean relative paths against a lane's tree. With no lane
// everything is allowed; an undeclared lane allows nothing.
func GateScope(lanes *Lanes, lane string, files []string) ScopeGate {
	region := lanes.Region(lanes.Resolve(lane))
	scope := Scope{
		InScopeFiles: []string{}, OutOfScopeFiles: []string{},
		Evidence: ScopeEvidence{Lane: lane, TouchedFiles: append([]string{}, files...), LaneTree: region.Tree()},
	}
	for _, file := range files {
		switch {
		case lane == "" || region.Covers(file):
			scope.InScopeFiles = append(scope.InScopeFiles, file)
		case region.Empty() || !slices.Contains(sharedFiles, path.Base(file)):
			scope.OutOfScopeFiles = append(scope.OutOfScopeFiles, file)
		}
	}
	strays := phrase.List(scope.OutOfScopeFiles, 5)
	switch {
	case len(scope.OutOfScopeFiles) == 0:
		scope.Verdict, scope.Reason = InScope, phrase.Count(len(files), "file")+", none out of scope"
	case region.Empty():
		scope.Verdict, scope.Reason = WrongTarget, fmt.Sprintf("lane %q has no tree in dos.toml, so it allows nothing", lane)
	case len(scope.InScopeFiles) == 0:
		scope.Verdict, scope.Reason = WrongTarget, fmt.Sprintf("nothing changed in lane %s; outside it: %s", lane, strays)
	default:
		scope.Verdict, scope.Reason = ScopeCreep, fmt.Sprintf("changes reach outside lane %s: %s", lane, strays)
	}
	return ScopeGate{Allowed: scope.Verdict == InScope, Verdict: scope.Verdict, Reason: scope.Reason, RefusedFiles: scope.OutOfScopeFiles, Scope: scope}
}
