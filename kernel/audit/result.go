// Package audit decides whether a commit's diff can back what its subject
// claims. It judges the kind of change, never its correctness, and does no I/O.
package audit

import "fmt"

// Verdict is the outcome for one commit.
type Verdict string

// The verdicts.
const (
	OK          Verdict = "OK"
	Unwitnessed Verdict = "CLAIM_UNWITNESSED"
	Abstain     Verdict = "ABSTAIN"
)

// Kind is what a subject claims.
type Kind string

// The kinds of claim.
const (
	KindNone Kind = "none"
	KindDoc  Kind = "doc"
	KindTest Kind = "test"
	KindCode Kind = "code_effect"
)

// Witness is what stands behind a claim.
type Witness string

// The witnesses.
const (
	WitnessDiff    Witness = "diff-witnessed"
	WitnessData    Witness = "data-witnessed"
	WitnessSubject Witness = "subject-only"
	WitnessAbstain Witness = "abstain"
)

// Options change how claims are judged.
type Options struct {
	// DocsOK lets any changed file witness a claim about code.
	DocsOK bool
}

// Commit is the facts about one commit.
type Commit struct {
	SHA, Subject string
	// Files is what changed against the first parent.
	Files []File
	Merge bool
	// ParentMissing is set at the edge of a shallow clone, where the diff is unknown.
	ParentMissing bool
}

// File is a changed path. Its content matters only where [NeedsContent] says so.
type File struct {
	Path          string
	Before, After Content
}

// Content is a file's text on one side of a commit. Where the file is absent, it is read and empty.
type Content struct {
	Read bool
	Text string
}

// Result is the verdict on one commit. Its file lists are never nil.
type Result struct {
	SHA            string   `json:"sha"`
	Subject        string   `json:"subject,omitempty"`
	Verdict        Verdict  `json:"verdict"`
	ClaimKind      Kind     `json:"claim_kind"`
	Witness        Witness  `json:"witness"`
	Reason         string   `json:"reason"`
	SourceFiles    []string `json:"source_files"`
	TestFiles      []string `json:"test_files"`
	CIFiles        []string `json:"ci_files"`
	DataFiles      []string `json:"data_files"`
	Interpretation string   `json:"interpretation,omitempty"`
}

// Unreadable is the abstention for a ref that names no commit.
func Unreadable(ref string) Result {
	result := abstain(fmt.Sprintf("cannot read commit %.200q", ref)).result(Commit{}, diff{})
	result.Interpretation = "Nothing was judged: the ref names no single commit here. Check it and the workspace."
	return result
}

// ruling is a verdict before it is dressed as a [Result].
type ruling struct {
	kind    Kind
	witness Witness
	reason  string
}

func abstain(reason string) ruling { return ruling{KindNone, WitnessAbstain, reason} }

func (r ruling) result(commit Commit, d diff) Result {
	result := Result{
		SHA: commit.SHA, Subject: commit.Subject, ClaimKind: r.kind, Witness: r.witness, Reason: r.reason,
		SourceFiles: d.paths(source), TestFiles: d.paths(test), CIFiles: d.paths(ci), DataFiles: d.paths(data),
	}
	switch r.witness {
	case WitnessAbstain:
		result.Verdict, result.Interpretation = Abstain, "Not judged: this is neither support for the commit nor a mark against it."
	case WitnessSubject:
		result.Verdict, result.Interpretation = Unwitnessed, "The diff does not back the subject's claim. Read the diff before relying on the message."
	case WitnessData:
		result.Verdict, result.Interpretation = OK, "Only data or configuration changed, which can do what the subject claims. That does not show it is correct."
	case WitnessDiff:
		result.Verdict, result.Interpretation = OK, "The diff is the kind of change that the subject claims. That does not show it is correct."
	}
	return result
}
