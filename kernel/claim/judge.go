package claim

import (
	"fmt"
	"slices"
	"strings"
)

// Outcome is how the last command of some purpose ended.
type Outcome string

// The outcomes.
const (
	NotRun Outcome = ""
	// Unseen means that it ran, but the host or a pipe hid its exit code.
	Unseen    Outcome = "unknown"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
)

// Shipment is the verdict on a plan's phase.
type Shipment struct {
	Shipped bool
	Summary string
}

// Facts is the evidence. Each kind of claim needs only its own part, and the zero value refutes nothing.
// "The run" includes its subagents.
type Facts struct {
	// Shipments is for Shipped, by the claim's Key.
	Shipments map[string]Shipment

	// Objects is for Commit: whether any git object has a name that starts with the claim's Hash.
	Objects map[string]bool
	// OtherRepository is true if the run also worked elsewhere, which suspends Commit, Committed and Pushed.
	OtherRepository bool

	// GitKnown says that the fields for Committed, and those for Pushed if it is claimed, were gathered.
	GitKnown bool
	// Commits and TurnCommits count the commits that the run made, in all and in this turn.
	Commits, TurnCommits int
	// HeadMoved is true if HEAD is not where it was when the run began.
	HeadMoved bool
	// Uncommitted lists the files that the run wrote and that still have changes, relative to the checkout.
	Uncommitted []string
	// WroteThisTurn is true if the run wrote one of those in this turn. It may be left false.
	WroteThisTurn bool

	// HasRemote, Unpushed and LastPush are for Pushed, which needs the fields for Committed as well.
	HasRemote bool
	// Unpushed counts the run's commits, or HEAD if it made none, that no remote-tracking ref contains.
	Unpushed int
	LastPush Outcome
	// Traceless is true if a push need not move a remote-tracking ref, as in a single-branch clone.
	Traceless bool

	// LastTest and the fields after it are for TestsPass. TestProgram is that command's program.
	LastTest    Outcome
	TestProgram string
	// EditedAfterTest is a code file edited after the last test command, or at any time if there was none.
	EditedAfterTest string
	// UnknownCommand is true if a command of Unknown purpose ran after the last code edit or failed test.
	UnknownCommand bool

	// Unverified is for Done: the declared steps that no commit witnesses.
	Unverified []string
}

// Refutation is why a claim is false, in sentences for the model.
type Refutation struct {
	// Said is the claim's text.
	Said, Evidence, WayOut string
}

func (r Refutation) String() string {
	return fmt.Sprintf("You wrote %q, but %s. %s", r.Said, r.Evidence, r.WayOut)
}

// Judge reports whether the facts prove a claim false.
func Judge(c Claim, f Facts) (Refutation, bool) {
	var evidence, remedy string
	switch c.Kind {
	case Shipped:
		if shipment, ok := f.Shipments[c.Key()]; ok && !shipment.Shipped {
			evidence = fmt.Sprintf("git does not show %s %s as shipped", c.Plan, c.Phase)
			if shipment.Summary != "" {
				evidence += ": " + strings.TrimSuffix(shipment.Summary, ".")
			}
		}
		remedy = "Commit the work with " + c.Phase + " in the subject"
	case Commit:
		if exists, ok := f.Objects[c.Hash]; ok && !exists && !f.OtherRepository {
			evidence = "this repository has no commit " + c.Hash
		}
		remedy = "Make the commit if it is missing and give the hash that `git log` shows"
	case Committed:
		evidence, remedy = f.againstCommitted(c), "Commit your files"
	case Pushed:
		evidence, remedy = f.againstPushed(c), "Push if you were asked to"
	case TestsPass:
		evidence, remedy = f.againstTests(c), "Run the tests and fix what fails"
	case Done:
		if len(f.Unverified) > 0 {
			evidence = "no commit verifies these declared steps: " + list(f.Unverified)
		}
		remedy = "Finish and commit them and record each with `dos run step` or dos_step"
	}
	if evidence == "" {
		return Refutation{}, false
	}
	return Refutation{Said: c.Text, Evidence: evidence, WayOut: remedy + ", or correct the message."}, true
}

// The against methods return the evidence that refutes a claim, or "".

func (f Facts) againstCommitted(c Claim) string {
	if !f.GitKnown || f.OtherRepository {
		return ""
	}
	nothingCommitted := f.Commits == 0 && !f.HeadMoved
	if len(f.Uncommitted) == 0 {
		if nothingCommitted && !c.state {
			return "you made no commit and HEAD has not moved"
		}
		return ""
	}
	dirty := "these files of yours are uncommitted: " + list(f.Uncommitted)
	switch {
	case nothingCommitted && (!c.state || c.extent != part):
		return "you made no commit, and " + dirty
	case c.extent == part:
		return ""
	case f.TurnCommits == 0 && f.WroteThisTurn && (f.Commits > 0 || !f.HeadMoved):
		return "you made no commit in this turn, and " + dirty
	case c.extent == whole || slices.ContainsFunc(f.Uncommitted, func(path string) bool { return slices.Contains(c.named, strings.ToLower(path)) }):
		return dirty
	}
	return ""
}

func (f Facts) againstPushed(c Claim) string {
	switch {
	case !f.GitKnown || f.OtherRepository:
		return ""
	case f.LastPush == Succeeded:
		// A push to a URL moves no remote-tracking ref, so these count only if some did move.
		if c.extent != whole || f.Unpushed == 0 || f.Unpushed >= f.Commits {
			return ""
		}
	case (!f.HasRemote || f.Traceless) && f.LastPush == Unseen:
		return ""
	case !f.HasRemote:
		return "this repository has no remote"
	case f.Unpushed == 0:
		if f.Commits == 0 && !f.HeadMoved && len(f.Uncommitted) > 0 && f.LastPush != Unseen {
			return "you made no commit to push, and these files of yours are uncommitted: " + list(f.Uncommitted)
		}
		return ""
	case f.LastPush == Failed:
		return fmt.Sprintf("your last push failed, and no remote branch has %s", commits(f.Unpushed))
	}
	return "no remote branch has " + commits(f.Unpushed)
}

func (f Facts) againstTests(c Claim) string {
	otherProgram := len(c.named) > 0 && f.TestProgram != "" && !slices.Contains(c.named, strings.ToLower(f.TestProgram))
	switch {
	case f.UnknownCommand:
		return ""
	case f.EditedAfterTest != "" && f.LastTest == NotRun:
		return "you edited " + f.EditedAfterTest + " and ran no tests"
	case f.EditedAfterTest != "":
		return "no tests ran after you edited " + f.EditedAfterTest
	case f.LastTest == Failed && c.extent != part && !otherProgram:
		// A failed run says nothing about a part of the tests, or about another program's.
		return "your last test command (" + f.TestProgram + ") failed"
	}
	return ""
}

func commits(n int) string {
	if n == 1 {
		return "your latest commit"
	}
	return fmt.Sprintf("%d of your commits", n)
}

func list(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
