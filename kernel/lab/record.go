// Package lab holds the lab's records and the rules that read them: what a
// hypothesis has come to, whether a fork may merge, the tree of attempts, and
// how failures are ranked. It does no I/O and reads no clock.
package lab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dosd/internal/phrase"
)

// Kind is what a record is, and the first part of its id.
type Kind string

// The kinds.
const (
	SnapshotKind  Kind = "snap"
	ForkKind      Kind = "fork"
	ExecKind      Kind = "exec"
	DiagnosisKind Kind = "diag"
	DecisionKind  Kind = "decision"
)

// ID returns the id of a repository's nth record.
func (k Kind) ID(n uint64) string { return string(k) + "-" + strconv.FormatUint(n, 10) }

// Number returns an id's place among its repository's records, or 0 for any other text.
func Number(id string) uint64 {
	kind, digits, _ := strings.Cut(id, "-")
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || !slices.Contains([]Kind{SnapshotKind, ForkKind, ExecKind, DiagnosisKind, DecisionKind}, Kind(kind)) {
		return 0
	}
	return n
}

// Record is one fact. Exactly one of its pointers is set, and only a fork's ever changes.
type Record struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Name is a snapshot's label or a fork's name.
	Name string `json:"name,omitempty"`
	// Parent is the record that this one hangs beneath in the lineage.
	Parent string `json:"parent,omitempty"`
	// Checkout is the user's checkout that it stems from.
	Checkout string `json:"checkout,omitempty"`
	// In is the fork whose own files it is about, if any.
	In string `json:"in_fork,omitempty"`
	// Tree is its content in the private repository: for a fork, as last seen.
	Tree string `json:"tree,omitempty"`

	Snapshot  *Snapshot  `json:"snapshot,omitempty"`
	Fork      *Fork      `json:"fork,omitempty"`
	Exec      *Exec      `json:"exec,omitempty"`
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	Decision  *Decision  `json:"decision,omitempty"`
}

// Kind returns what the record is, or "" if it is nothing.
func (r *Record) Kind() Kind {
	switch {
	case r.Snapshot != nil:
		return SnapshotKind
	case r.Fork != nil:
		return ForkKind
	case r.Exec != nil:
		return ExecKind
	case r.Diagnosis != nil:
		return DiagnosisKind
	case r.Decision != nil:
		return DecisionKind
	}
	return ""
}

// Trees returns the content that must be kept for as long as the record is.
func (r *Record) Trees() (trees []string) {
	if r.Tree != "" {
		trees = append(trees, r.Tree)
	}
	if r.Fork != nil {
		trees = append(trees, r.Fork.StartTree, r.Fork.BaseTree)
	}
	return trees
}

// Cause is why a snapshot was taken.
type Cause string

// The causes.
const (
	Asked         Cause = "asked for"
	ForForking    Cause = "to fork from"
	ForExec       Cause = "to run a command on"
	BeforeRestore Cause = "before a restore"
	BeforeMerge   Cause = "before a merge"
	ForMergeCheck Cause = "to check a merge on"
	Merged        Cause = "as merged"
	Discarded     Cause = "as discarded"
	Swept         Cause = "by the sweep"
)

// Snapshot is the files of a checkout or a fork at one moment.
type Snapshot struct {
	Cause Cause `json:"cause"`
	// Claim is the reason given for discarding a fork. Nothing has checked it.
	Claim string `json:"claim,omitempty"`
	Attempt
}

// Attempt is what a fork was trying, copied so that a failure outlives the fork.
type Attempt struct {
	ForkName   string `json:"fork_name,omitempty"`
	Problem    string `json:"problem,omitempty"`
	Hypothesis string `json:"hypothesis,omitempty"`
	// Touched holds the first few files that it changed.
	Touched []Touched `json:"touched,omitempty"`
}

// Touched is a file, and its blob before the attempt; none if the file was new.
type Touched struct {
	Path string `json:"path"`
	Blob string `json:"blob,omitempty"`
}

// Command is an argument list.
type Command []string

// String gives the command as a shell would take it.
func (c Command) String() string {
	words := make([]string, len(c))
	for i, word := range c {
		words[i] = phrase.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// Recipe is a command, and another that prepares its directory first.
type Recipe struct {
	Command Command `json:"command"`
	Setup   Command `json:"setup,omitempty"`
}

// Exec is a command that the lab ran to its end, or to its timeout.
type Exec struct {
	Recipe
	// On is the snapshot that it started from, and TreeAfter what it left of a fork.
	On        string `json:"on"`
	TreeAfter string `json:"tree_after,omitempty"`
	Outcome
	Attempt
	// ProbeEdited lists the probe's own files that the fork had changed.
	ProbeEdited []string `json:"probe_edited,omitempty"`
	// Replays is the execution that this one repeated.
	Replays string `json:"replays,omitempty"`
}

// Outcome is how a command ended.
type Outcome struct {
	// ExitCode is 128 plus the signal for a command that was killed.
	ExitCode   int   `json:"exit_code"`
	TimedOut   bool  `json:"timed_out,omitempty"`
	DurationMS int64 `json:"duration_ms"`
	// Stdout and Stderr are the ends of the output, and Truncated says that more came before.
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	Truncated bool   `json:"truncated,omitempty"`
	// Digest covers all the output.
	Digest string `json:"output_digest,omitempty"`
}

// Passed reports whether the command succeeded.
func (o Outcome) Passed() bool { return o.ExitCode == 0 && !o.TimedOut }

// Verdict words the outcome.
func (o Outcome) Verdict() string {
	switch {
	case o.TimedOut:
		return "timed out"
	case o.Passed():
		return "passed"
	}
	return fmt.Sprintf("failed (exit %d)", o.ExitCode)
}

// EndsLike reports whether two commands ended in the same way, whatever they printed.
func (o Outcome) EndsLike(other Outcome) bool { return o.Verdict() == other.Verdict() }

// Clipped returns the outcome with at most the last size bytes of each stream.
func (o Outcome) Clipped(size int) Outcome {
	for _, stream := range []*string{&o.Stdout, &o.Stderr} {
		if extra := len(*stream) - size; extra > 0 {
			*stream, o.Truncated = (*stream)[extra:], true
		}
	}
	return o
}

// Diagnosis is a problem, and the command that shows it.
type Diagnosis struct {
	Problem string `json:"problem"`
	Probe   Recipe `json:"probe"`
	// ProbeFiles are globs for the probe's own files.
	ProbeFiles []string `json:"probe_files,omitempty"`
	// Baseline is the execution in which the probe failed before any fix.
	Baseline string `json:"baseline"`
}

// Decision is a choice, with what dos saw kept apart from what was said.
type Decision struct {
	Claim    DecisionClaim `json:"claim"`
	Evidence []Cited       `json:"evidence"`
}

// DecisionClaim is free text that nothing has checked.
type DecisionClaim struct {
	Title        string   `json:"title"`
	Rationale    string   `json:"rationale,omitempty"`
	Alternatives []string `json:"alternatives,omitempty"`
}

// Cited is a record as it stood when a decision cited it.
type Cited struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
}
