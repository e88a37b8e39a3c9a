// Package liveness says whether a run is moving. It does no I/O and reads no clock.
package liveness

import (
	"time"

	"dosd/internal/phrase"
)

// Verdict is how a run is doing.
type Verdict string

// The verdicts.
const (
	Advancing Verdict = "ADVANCING"
	Spinning  Verdict = "SPINNING"
	Stalled   Verdict = "STALLED"
	Idle      Verdict = "IDLE"
	Ended     Verdict = "ENDED"
)

// ExitCode is the command line's exit code for v.
func (v Verdict) ExitCode() int {
	switch v {
	case Spinning:
		return 3
	case Stalled:
		return 4
	}
	return 0
}

// Phase is where a run is in its life.
type Phase string

// The phases. The zero Phase is that of a run nobody has heard of.
const (
	Working Phase = "working"
	// Waiting means that the turn is over and the person has the word.
	Waiting   Phase = "waiting"
	Suspended Phase = "suspended"
	Closed    Phase = "ended"
	Dead      Phase = "dead"
)

// Over reports whether the run has stopped for good, unless it is reopened.
func (p Phase) Over() bool { return p == Closed || p == Dead }

// Thresholds are how long a working run may be silent, and may go without progress.
type Thresholds struct{ Stall, Spin time.Duration }

// Facts is what is known about a run.
type Facts struct {
	Phase Phase
	// Cause says why a run is suspended, closed or dead.
	Cause string
	// Busy is true while a tool call, subagent or background task is in flight.
	Busy bool
	// Looping, if set, describes how the run is repeating itself.
	Looping string
	// Silence is the time since the last heartbeat, and Drought since the last progress.
	Silence, Drought time.Duration
	Evidence         Evidence
}

// Evidence is the part of the facts that callers are shown.
type Evidence struct {
	RunStartedMS int64 `json:"run_started_ms"`
	NowMS        int64 `json:"now_ms"`
	// CommitsSinceStart counts the run's own commits, not other people's.
	CommitsSinceStart  int    `json:"commits_since_start"`
	JournalEventsSince int    `json:"journal_events_since"`
	LastHeartbeatAgeMS *int64 `json:"last_heartbeat_age_ms"`
	// TokensSpentSince is always null: an agent's own account of its effort is no evidence.
	TokensSpentSince *int64 `json:"tokens_spent_since"`
	ProcessAlive     *bool  `json:"process_alive"`
}

// Result is a verdict with its grounds.
type Result struct {
	Verdict  Verdict  `json:"verdict"`
	Reason   string   `json:"reason"`
	Evidence Evidence `json:"evidence"`
}

// Judge gives the verdict on a run.
func Judge(f Facts, limits Thresholds) Result {
	if f.Phase != "" {
		f.Evidence.LastHeartbeatAgeMS = new(f.Silence.Milliseconds())
	}
	verdict, reason := judge(f, limits)
	return Result{Verdict: verdict, Reason: reason, Evidence: f.Evidence}
}

func judge(f Facts, limits Thresholds) (Verdict, string) {
	if f.Busy { // time inside one long call is not time spent going in circles
		f.Drought -= f.Silence
	}
	switch alive := f.Evidence.ProcessAlive; {
	case f.Phase == "":
		return Stalled, "no such run is known"
	case f.Phase == Closed:
		return Ended, f.Cause
	case f.Phase == Dead:
		return Stalled, f.Cause
	case alive != nil && !*alive:
		return Stalled, "its process is gone"
	case f.Phase == Suspended:
		return Idle, f.Cause
	case f.Phase == Waiting && !f.Busy:
		return Idle, "its turn ended " + phrase.Span(f.Silence) + " ago, and it waits for the person"
	case f.Silence >= limits.Stall && !f.Busy:
		return Stalled, "silent for " + phrase.Span(f.Silence) + ", with no tool call in flight"
	case f.Looping != "":
		return Spinning, f.Looping
	case f.Drought >= limits.Spin:
		return Spinning, "active, but no progress for " + phrase.Span(f.Drought)
	case f.Busy:
		return Advancing, "a call or task is in flight; last heard from " + phrase.Span(f.Silence) + " ago"
	}
	return Advancing, "last heard from " + phrase.Span(f.Silence) + " ago"
}
