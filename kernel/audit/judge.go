package audit

import (
	"fmt"
	"slices"
)

// NeedsContent returns the indexes of the files whose content [Judge] would look at. For most commits there are none.
func NeedsContent(commit Commit) []int {
	s := parseSubject(commit.Subject)
	claimsPass, kind := s.claimsPass(), s.claim(true)
	if !claimsPass && kind != KindTest && kind != KindCode {
		return nil
	}
	d := newDiff(commit.Files, s)
	var needed []int
	for i, file := range commit.Files {
		if c := d.classes[i]; claimsPass && c&test != 0 || kind == KindTest && file.isRust() || d.isOnlyPages() && c&prose != 0 {
			needed = append(needed, i)
		}
	}
	return needed
}

// Judge sets the commit's subject against its diff.
func Judge(commit Commit, opts Options) Result {
	if commit.ParentMissing {
		return abstain("this shallow clone lacks the commit's parent, so its diff is unknown").result(commit, diff{})
	}
	if commit.Merge && len(commit.Files) == 0 {
		return abstain("a merge of work that was already here").result(commit, diff{})
	}
	s := parseSubject(commit.Subject)
	d := newDiff(commit.Files, s)
	return rule(s, d, opts).result(commit, d)
}

func rule(s subject, d diff, opts Options) ruling {
	empty := len(d.files) == 0
	gutted := s.claimsPass() && s.says("pass", "green", "fix", "ok", "work", "succe") && !moveVerbs.hasAny(s.leads) && d.testLinesLost() > 0
	// A housekeeping word in passing does not excuse an empty commit or deleted tests.
	if s.disclaims() && (noClaimWords.hasAny(s.leads) || !empty && !gutted) {
		return abstain("the subject makes no claim that a diff could back")
	}
	kind := s.claim(d.touches(test))
	if kind == KindNone && empty && doneWords.hasAny(s.words) {
		kind = KindCode
	}
	switch {
	case kind == KindNone:
		return abstain("the subject makes no claim that a diff could back")
	case empty:
		return ruling{kind, WitnessSubject, "the subject claims a change, but the commit is empty"}
	case kind == KindDoc:
		return ruling{kind, WitnessDiff, "a documentation claim, and files changed"}
	case kind == KindTest && gutted:
		return ruling{kind, WitnessSubject, fmt.Sprintf("the subject claims passing tests, but the tests lost %d lines", d.testLinesLost())}
	case kind == KindTest:
		return ruleOnTests(s, d)
	}
	return ruleOnCode(s, d, opts)
}

func ruleOnTests(s subject, d diff) ruling {
	// "test: cover rounding" and "add tests" promise tests; "test on 3.13" and "skip tests" do not.
	promisesTests := writeVerbs.hasAny(s.leads) && !setupWords.hasAny(s.words)
	upkeep := !promisesTests && upkeepVerbs.hasAny(s.leads)
	switch {
	case d.touches(test | testSupport):
		return ruling{KindTest, WitnessDiff, "a test claim, and tests or their support changed"}
	case s.claimsPass() && d.touches(source):
		return ruling{KindTest, WitnessDiff, "a claim that tests pass, and the code under test changed"}
	case !promisesTests && d.touches(setup) && (upkeep || setupWords.hasAny(s.words) || !s.says("pass", "green")):
		return ruling{KindTest, WitnessData, "a claim about running tests, and CI or build configuration changed"}
	case d.isOnlyPages() && !s.claimsPass() && (pageNouns.hasAny(s.words) || s.says("testing") || s.says("spec") && !promisesTests):
		return ruling{KindDoc, WitnessDiff, "the subject is about a page on testing, and pages changed"}
	case d.touches(ci) && !s.claimsPass():
		return abstain("no test file changed, but a CI job can be a test")
	case s.says("spec") && !s.says("test") && slices.ContainsFunc(d.files, File.hasTypeSpecs):
		return abstain("in this language a spec is a type signature")
	case s.head == "" && s.says("test if ", "test whether ", "test for ") && s.leads[0] == "test" && d.touches(source):
		return abstain("the subject may describe a condition in the code")
	case s.says("coverage") && !s.says("test") && (d.touches(setup) || d.isOnlyPages() && !promisesTests):
		return abstain("the subject may be about the measuring of coverage")
	case upkeep && d.touches(source):
		return abstain("the subject is about the upkeep of tests, which the code under test can settle")
	case !promisesTests && !testLeads.hasAny(s.leads) && d.touches(source):
		return abstain("the subject mentions tests without claiming any")
	}
	return ruling{KindTest, WitnessSubject, "the subject claims tests, but no test changed"}
}

func ruleOnCode(s subject, d diff, opts Options) ruling {
	switch {
	case d.touches(source):
		return ruling{KindCode, WitnessDiff, "a code claim, and source changed"}
	case d.touches(ci) && (s.kind == "ci" || s.scope == "ci"):
		return ruling{KindCode, WitnessDiff, "a claim about CI, and its configuration changed"}
	case d.touches(data):
		return ruling{KindCode, WitnessData, "a code claim, and data or configuration changed"}
	case opts.DocsOK:
		return ruling{KindCode, WitnessDiff, "a code claim, and documentation is accepted as its witness"}
	}
	return ruleOnPages(s, d)
}
