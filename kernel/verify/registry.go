package verify

import (
	"fmt"
	"slices"
	"strings"
)

// Row is an entry of the registry's recently_completed list: a claim that git must confirm.
type Row struct {
	Plan    string `yaml:"plan"`
	Phase   string `yaml:"phase"`
	Status  string `yaml:"status"`
	Commit  string `yaml:"commit_sha"`
	DocPath string `yaml:"doc_path"`
}

// Soak is an entry of the soak index. While in progress, it holds its phase back.
type Soak struct {
	ID     string `yaml:"id"`
	Plan   string `yaml:"plan"`
	Status string `yaml:"status"`
}

// registrySHALength is how much of a row's hash a verdict repeats.
const registrySHALength = 12

func sameText(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func (r Row) claims(plan, phase string) bool {
	return sameText(r.Phase, phase) && sameText(r.Plan, plan) && sameText(r.Status, "done")
}

func (s Soak) holds(plan, phase string) bool {
	if !sameText(s.Status, "in_progress") || lettersAndDigits(s.Plan) != lettersAndDigits(plan) {
		return false
	}
	head := s.ID[:span(s.ID, func(c byte) bool { return c != '-' && c != '_' })]
	phase = lettersAndDigits(phase)
	return phase != "" && (lettersAndDigits(s.ID) == phase || lettersAndDigits(head) == phase)
}

// commitIn returns the ancestor of HEAD that the row names, or else why there is none.
func (r Row) commitIn(history History) (Commit, string) {
	hash := fold(r.Commit)
	switch {
	case hash == "":
		return Commit{}, "names no commit"
	case len(hash) < MinAbbrev || span(hash, isHex) < len(hash):
		return Commit{}, fmt.Sprintf("names %.64q, which is not a commit hash of %d digits or more", hash, MinAbbrev)
	}
	commit, ok := history.Ancestor(hash)
	if !ok {
		return Commit{}, fmt.Sprintf("names %.12s, which is not in this branch's history", hash)
	}
	return commit, ""
}

// otherPlan says why a row belongs to another plan of the same name, or returns "".
func (q *query) otherPlan(row Row, changed []string, docs []PlanDoc) string {
	doc, found := q.documentOf(docs)
	if !found {
		return ""
	}
	name := lastSegment(doc.Path)
	if rowDoc := lastSegment(strings.ReplaceAll(strings.TrimSpace(row.DocPath), `\`, "/")); rowDoc != "" {
		if !sameText(rowDoc, name) {
			return fmt.Sprintf("is for %q, but the plan's document is %q", rowDoc, name)
		}
		return ""
	}
	if all(changed, func(file string) bool { return strings.HasSuffix(file, "-plan.md") && lastSegment(file) != name }) {
		return "names a commit that changes only other plans' documents"
	}
	named := q.filesOf(doc)
	isNamed := func(file string) bool {
		return slices.ContainsFunc(named, func(tail string) bool { return strings.HasSuffix("/"+file, "/"+tail) })
	}
	if len(named) > 0 && !slices.ContainsFunc(changed, isNamed) {
		return fmt.Sprintf("names a commit that changes none of the files that %q lists for the phase", name)
	}
	return ""
}

func all[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !test(item) })
}

// RowFaults describes each registry row that can never ship its phase. In a
// shallow clone a commit that is out of sight is no fault.
func RowFaults(rows []Row, history History, shallow bool) []string {
	var faults []string
	for i, row := range rows {
		var fault string
		switch {
		case fold(row.Plan) == "" || fold(row.Phase) == "":
			fault = "lacks a plan or a phase"
		case fold(row.Status) == "":
			fault = "has no status"
		case sameText(row.Status, "done") && (!shallow || fold(row.Commit) == ""):
			_, fault = row.commitIn(history)
		}
		if fault != "" {
			faults = append(faults, fmt.Sprintf("row %d (%q %q) %s", i+1, row.Plan, row.Phase, fault))
		}
	}
	return faults
}
