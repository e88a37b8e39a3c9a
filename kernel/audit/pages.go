package audit

import (
	"slices"
	"strings"
)

// stemLength is how much of a word must recur for "rounding" to echo "rounded".
const stemLength = 5

// vagueTopics is the most words of a subject too terse to say whether it means code: "Fix casing".
const vagueTopics = 2

// isOnlyPages reports whether nothing but prose and media changed.
func (d diff) isOnlyPages() bool { return !d.touches(source | data) }

// ruleOnPages judges a verb such as "add" or "fix" over a diff of prose and
// media alone. Either the subject describes that edit, or it claims code that is not there.
func ruleOnPages(s subject, d diff) ruling {
	switch {
	case changelogNouns.hasAny(s.words) && slices.ContainsFunc(d.files, File.isChangelog):
		return ruling{KindDoc, WitnessDiff, "the subject is about the changelog, and it changed"}
	case faultWords.hasAny(s.words) && !s.says("doc", "readme", "note", "example") || buildVerbs.hasAny(s.leads):
	case d.touches(media) && mediaNouns.hasAny(s.words):
		return ruling{KindDoc, WitnessDiff, "the subject is about images or other media, and they changed"}
	case d.touches(prose) && (pageNouns.hasAny(s.words) || s.says("change log", "breaking change")):
		return ruling{KindDoc, WitnessDiff, "the subject is about documentation, and it changed"}
	case editVerbs.hasAny(s.leads) && describesEdit(s, d):
		return abstain("only prose or media changed, and the subject may describe just that")
	}
	return ruling{KindCode, WitnessSubject, "the subject claims a change to code, but only prose or media changed"}
}

// describesEdit reports whether the subject fits the edit itself: what it adds,
// removes or mends is found in the changed lines or in the files' names.
func describesEdit(s subject, d diff) bool {
	var touched strings.Builder
	rewrites := false
	for i, file := range d.files {
		if d.classes[i]&prose != 0 && !file.isRead() {
			return true // there is no telling
		}
		removed, added := file.changedLines()
		if removed == "" && file.isChangelog() {
			continue // a new entry repeats the claim, and is no evidence for it
		}
		rewrites = rewrites || removed != "" || added == ""
		touched.WriteString(strings.ToLower(file.Path) + "\n" + removed + added)
	}
	if (s.kind == "feat" || s.kind == "fix") && !rewrites && !d.touches(media) {
		return false // these types are kept for changes to the product
	}
	topics := slices.DeleteFunc(slices.Clone(s.rest), func(word string) bool {
		return len(word) < 3 || codeVerbs.has(word) || fillerWords.has(word)
	})
	if d.touches(prose) && touched.Len() > 0 && (textNouns.hasAny(topics) || mediaNouns.hasAny(topics)) {
		return true
	}
	if rewrites && len(topics) <= vagueTopics && s.kind != "fix" && s.kind != "feat" {
		return true
	}
	echoed := 0
	for _, topic := range topics {
		if strings.Contains(touched.String(), topic[:min(len(topic), stemLength)]) {
			echoed++
		}
	}
	// What is added or removed is often named by one word; a fault is described in full.
	share := 4
	if s.says("fix") {
		share = 2
	}
	return (rewrites || echoed > 0) && share*echoed >= len(topics)
}

func (f File) isChangelog() bool {
	name := strings.ToLower(f.Path)
	if !strings.Contains(name, "changelog") {
		name = baseName(name)
	}
	return slices.ContainsFunc([]string{"change", "history", "news", "release"}, func(prefix string) bool { return strings.Contains(name, prefix) })
}
