package verify

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// spelling is one way to write the phase. A generic one, such as "phase 3",
// could belong to any plan, and counts only directly after this plan's name.
type spelling struct {
	text    string
	generic bool
}

// query matches lower-case messages against one plan and phase.
type query struct {
	Grammar
	plan      string
	spellings []spelling
	// mentions are the spellings that count in running text.
	mentions []spelling
	// shortPlan is the plan's numbered head, when a trailer may use it.
	shortPlan string
	// parent and subPhase are the phase's halves, when the sub-phase rung applies.
	parent   *query
	subPhase string
}

func newQuery(grammar Grammar, plan, phase string) *query {
	q := &query{Grammar: grammar, plan: fold(plan)}
	phase = fold(phase)
	texts := []string{phase, strings.ReplaceAll(phase, "'", "prime"), strings.ReplaceAll(phase, "prime", "'")}
	var mentionOnly []spelling
	if number, ok := cutName(phase, "phase"); ok && isNumber(number) {
		texts = append(texts, q.plan+number, q.plan+" "+number)
	} else if number, ok := strings.CutPrefix(phase, q.plan); ok && isNumber(number) && span(q.plan, isLetter) == len(q.plan) {
		texts = append(texts, "phase "+number, "phase"+number)
		mentionOnly = []spelling{{text: q.plan + " " + number}}
	}
	for _, text := range texts {
		if s := (spelling{text, isGeneric(text, q.plan)}); !slices.Contains(q.spellings, s) {
			q.spellings = append(q.spellings, s)
		}
	}
	q.mentions = slices.Concat(q.spellings, mentionOnly)
	if left, right, ok := strings.Cut(phase, "-"); ok && grammar.subPhase && fold(left) != "" {
		q.parent, q.subPhase = newQuery(grammar, plan, left), right
	}
	return q
}

// isGeneric accepts "phase 3", "phase3", "p3" and "3", with any suffix, unless the first word is the plan's own name.
func isGeneric(text, plan string) bool {
	letters := span(text, isLetter)
	word, rest := text[:letters], text[letters:]
	numbered := span(rest, isDigit) > 0
	return word != plan && (numbered && (word == "" || word == "p") || word == "phase" && rest != "")
}

// match returns the strongest rung on which the message stamps the phase, or "".
func (q *query) match(subject, notes string) Rung {
	counts := !q.isBookkeeping(subject)
	summary := counts && q.isSummary(subject)
	switch {
	case counts && (q.spacedStamp(subject) || q.gluedStamp(subject)):
		return RungDirect
	case counts && !summary && q.trailerStamp(subject):
		return RungTrailer
	case summary && q.announces(subject, q.inProgress):
		return RungRelease
	case q.bundleSlug(subject):
		return RungBundleSlug
	case counts && q.parent != nil && q.parent.spacedStamp(subject) && hasWords(subject, q.subPhase):
		return RungSubPhase
	case summary:
		for line := range strings.Lines(notes) {
			if q.announces(line, func(string) bool { return false }) {
				return RungBody
			}
		}
	}
	return ""
}

// strength orders rungs: lower is stronger.
func (r Rung) strength() int {
	return slices.Index([]Rung{RungDirect, RungTrailer, RungRelease, RungBundleSlug, RungSubPhase, RungBody}, r)
}

// named reports whether s starts "PLAN[:] PHASE" and accept takes what follows.
func (q *query) named(s, plan string, accept func(after string) bool) bool {
	rest, ok := cutName(s, plan)
	return ok && slices.ContainsFunc(q.spellings, func(phase spelling) bool {
		after, ok := strings.CutPrefix(rest, phase.text)
		return ok && accept(after)
	})
}

func (q *query) finished(after string) bool { return atBoundary(after) && !q.inProgress(after) }

// spacedStamp matches "[DIR/]PLAN[:] PHASE".
func (q *query) spacedStamp(subject string) bool {
	return q.afterDir(subject, func(s string) bool { return q.named(s, q.plan, q.finished) })
}

// gluedStamp matches "[DIR/][PLAN]PHASE:". The plan may also stand as the DIR.
func (q *query) gluedStamp(subject string) bool {
	opens := func(s, phase string) bool {
		after, ok := strings.CutPrefix(s, phase+":")
		return ok && q.finished(after)
	}
	return len(q.dirs) == 0 && slices.ContainsFunc(q.spellings, func(phase spelling) bool {
		return opens(subject, q.plan+"/"+phase.text) || q.afterDir(subject, func(s string) bool {
			return opens(s, q.plan+phase.text) || !phase.generic && opens(s, phase.text)
		})
	})
}

var trailerEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*[,;]?\s*((fixes|closes|refs)\s+)?#\d+)*\s*\)\s*$`)
})

// trailerStamp matches a subject that ends "([refs ][DIR/]PLAN[:] PHASE[ #N]...)".
func (q *query) trailerStamp(subject string) bool {
	if !q.trailer {
		return false
	}
	ends := func(after string) bool { return trailerEnd().MatchString(after) }
	stamps := func(s string) bool {
		return q.named(s, q.plan, ends) || q.shortPlan != "" && q.named(s, q.shortPlan, ends)
	}
	for _, inside := range occurrences(subject, "(") {
		if afterRefs, ok := cutName(inside, "refs"); q.afterDir(inside, stamps) || ok && q.afterDir(afterRefs, stamps) {
			return true
		}
	}
	return false
}

// announces reports whether a line of a release note names the phase without taking it back.
func (q *query) announces(line string, unfinished func(after string) bool) bool {
	for _, phase := range q.mentions {
		for before, after := range occurrences(line, phase.text) {
			next := strings.TrimLeftFunc(after, func(r rune) bool { return !isWordRune(r) })
			if q.mayPrecede(before, phase) && atBoundary(after) && !unfinished(after) &&
				!startsWithWord(next, "deferred", "postponed", "reverted", "not") {
				return true
			}
		}
	}
	return false
}

func (q *query) mayPrecede(before string, phase spelling) bool {
	if phase.generic {
		var ok bool
		if before, ok = strings.CutSuffix(strings.TrimRight(before, " \t:/"), q.plan); !ok {
			return false
		}
	}
	return before == "" || !joins(before[len(before)-1])
}

// bundleSlug matches "[DIR/]PLAN[:] text" for a plan that is itself a bundle.
func (q *query) bundleSlug(subject string) bool {
	isBundle := slices.ContainsFunc(q.bundles, func(prefix string) bool {
		return lastSegment(strings.TrimRight(prefix, ":/")) == q.plan
	})
	return isBundle && q.afterDir(subject, func(s string) bool {
		text, ok := cutName(s, q.plan)
		return ok && slices.ContainsFunc(q.spellings, func(phase spelling) bool {
			return !phase.generic && hasWords(text, phase.text)
		})
	})
}

// selfNaming reports whether a spelling says which plan it belongs to, as "cart3" does.
func (q *query) selfNaming(phase spelling) bool {
	return !phase.generic && strings.HasPrefix(phase.text, q.plan)
}

// mentionedIn reports whether text names the plan and the phase at all.
func (q *query) mentionedIn(text string) bool {
	return slices.ContainsFunc(q.mentions, func(phase spelling) bool {
		return hasWords(text, q.plan+phase.text) ||
			hasWords(text, phase.text) && (q.selfNaming(phase) || hasWords(text, q.plan))
	})
}
