package recall

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// PathFacts is what the workspace shows of a path that a memory names.
type PathFacts struct {
	// Unknowable, if set, is why the path cannot be examined: "is outside the workspace".
	Unknowable string
	// Matches are the existing paths that the name may stand for, relative to the root.
	Matches []string
	// Exact is set if the name is the one match's whole path, and not only its end.
	Exact bool
	// Ignored is set if git ignores the path, as it does build output.
	Ignored bool
	// WasTracked is set if git once had a path that is now missing.
	WasTracked bool
	// DeletedBy is the commit that deleted it, and empty if the deletion is not committed.
	DeletedBy string
	// RootExists is set if the first directory of a missing path is in the workspace.
	RootExists bool
}

// TokenFacts is what a claim's file shows of its token.
type TokenFacts struct {
	File     PathFacts
	Sighting Sighting
	// LastChange is the newest commit to add or drop the token in the file. Only an implied claim needs it.
	LastChange string
}

// CommitFacts is what history shows of a commit that a memory names.
type CommitFacts struct {
	// Unknowable, if set, is why the commit cannot be placed.
	Unknowable string
	InHead     bool
	RevertedBy string
	// Rebased is set if HEAD has the same patch under another id.
	Rebased bool
	// SquashedInto is a commit of HEAD's that repeats this one's subject or some of its change.
	SquashedInto string
	// Trunk names the main branch, if it holds the commit and HEAD does not.
	Trunk string
}

// JudgePath weighs a [Path] claim.
func JudgePath(c Claim, f PathFacts) Finding {
	switch {
	case f.Unknowable != "":
		return c.unknown(FromNothing, "%s %s", c.TargetFile, f.Unknowable)
	case len(f.Matches) == 0:
		return judgeMissing(c, f)
	case c.Polarity == Absent && f.Ignored:
		return c.unknown(FromStat, "%s exists, but git ignores it, so it may have been generated again", f.Matches[0])
	case c.Polarity == Absent && !f.Exact:
		return c.unknown(FromStat, "%s exists, but may be another file of that name", f.Matches[0])
	}
	return c.observed(Present, FromStat, "%s exists", f.Matches[0])
}

// judgeMissing weighs a claim whose file is not there. That counts only if the
// name is surely one of this project's, and not a package's or another repository's.
func judgeMissing(c Claim, f PathFacts) Finding {
	root, _, nested := strings.Cut(path.Clean(c.TargetFile), "/")
	ours := nested && extension().MatchString(c.TargetFile) && (f.RootExists || listed(conventionalRoots, root))
	switch {
	case f.Ignored:
		return c.unknown(FromStat, "%s is missing, but git ignores it, so it may be generated or local", c.TargetFile)
	case f.WasTracked:
		return c.observed(Absent, FromGit, "%s was moved or deleted by %s", c.TargetFile, cmp.Or(fmt.Sprintf("%.12s", f.DeletedBy), "an uncommitted change"))
	case ours && !c.Implied && (c.Polarity == Present || c.Kind == CodeToken):
		return c.observed(Absent, FromStat, "%s does not exist", c.TargetFile)
	}
	return c.unknown(FromStat, "%s is neither in the workspace nor in its history", c.TargetFile)
}

// JudgeToken weighs a [CodeToken] claim.
func JudgeToken(c Claim, f TokenFacts) Finding {
	switch matches := f.File.Matches; {
	case c.TargetFile == "":
		return c.unknown(FromNothing, "the memory ties it to no file")
	case f.File.Unknowable != "":
		return c.unknown(FromNothing, "%s %s", c.TargetFile, f.File.Unknowable)
	case len(matches) == 0:
		return judgeMissing(c, f.File)
	case len(matches) > 1:
		return c.unknown(FromNothing, "%s could be %s or %s", c.TargetFile, matches[0], matches[1])
	}
	name := f.File.Matches[0]
	place := fmt.Sprintf("%s:%d", name, f.Sighting.Line)
	switch o := f.Sighting.Occurrence; {
	case o == InCode, o == WithinString && c.Polarity != Absent:
		return c.observed(Present, FromGrep, "it is at %s", place)
	case o == WithinString:
		return c.unknown(FromGrep, "it remains only in a string, at %s", place)
	case o == Respelled:
		return c.unknown(FromGrep, "%s has something like it, but not as written", place)
	case c.Implied && (o == OnlyInComment || f.LastChange == ""):
		return c.unknown(FromGrep, "it is not in the code of %s, and the memory does not clearly say it is", name)
	case o == OnlyInComment:
		return c.observed(Absent, FromGrep, "it is only in a comment, at %s", place)
	case f.LastChange != "":
		return c.observed(Absent, FromGrep, "it is no longer in %s (last changed by %.12s)", name, f.LastChange)
	}
	return c.observed(Absent, FromGrep, "it is not in %s", name)
}

// JudgeCommit weighs a [SHA] claim.
func JudgeCommit(c Claim, f CommitFacts) Finding {
	switch {
	case f.Unknowable != "":
		return c.unknown(FromNothing, "%s %s", c.Raw, f.Unknowable)
	case f.RevertedBy != "":
		return c.observed(Absent, FromAncestry, "%s was reverted by %.12s", c.Raw, f.RevertedBy)
	case f.InHead:
		return c.observed(Shipped, FromAncestry, "%s is an ancestor of HEAD", c.Raw)
	case f.Rebased:
		return c.observed(Shipped, FromAncestry, "HEAD has the patch of %s under another id", c.Raw)
	case f.SquashedInto != "":
		return c.unknown(FromAncestry, "%s is not an ancestor of HEAD, but seems to have been squashed into %.12s", c.Raw, f.SquashedInto)
	case f.Trunk != "":
		return c.unknown(FromAncestry, "%s is on %s, which this checkout is behind", c.Raw, f.Trunk)
	}
	return c.observed(Absent, FromAncestry, "%s is not an ancestor of HEAD", c.Raw)
}

// observed compares what the claim asserts with what is so.
func (c Claim) observed(actual Polarity, source Source, format string, args ...any) Finding {
	finding := c.unknown(source, format, args...)
	if c.Polarity == actual {
		finding.Status = Confirms
	} else if c.Polarity != Neutral {
		finding.Status = Contradicts
	}
	return finding
}

func (c Claim) unknown(source Source, format string, args ...any) Finding {
	return Finding{Claim: c, Status: Unknown, GroundTruth: fmt.Sprintf(format, args...), Source: source}
}
