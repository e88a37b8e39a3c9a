package recall

import "slices"

// Claims returns what a memory's Markdown body says about paths, code and
// commits, in the order it says it and without repeats.
func Claims(body string) []Claim {
	var claims []Claim
	for _, b := range blocks(body) {
		var earlier term // the last file that the block named
		for _, s := range sentences(b.text) {
			s.markImportedPaths()
			for i, t := range s {
				claim, ok := s.claimAt(i, earlier)
				if b.planned {
					claim.Polarity = Neutral
				}
				if ok {
					claims = append(claims, claim)
				}
				if t.kind == file {
					earlier = t
				}
			}
		}
	}
	return reconcile(claims)
}

func (s sentence) claimAt(i int, earlier term) (Claim, bool) {
	switch t := s[i]; t.kind {
	case file:
		return Claim{Raw: t.text, Kind: Path, Polarity: s.pathPolarity(i), TargetFile: t.text, LineHint: t.line}, true
	case commit:
		return Claim{Raw: t.text, Kind: SHA, Polarity: s.commitPolarity(i)}, true
	case code:
		claim := s.tokenClaim(i, earlier)
		// Most backticked words are only vocabulary.
		return claim, isStatementOrFlag(t.text) || claim.TargetFile != "" && claim.Polarity != Neutral
	}
	return Claim{}, false
}

// reconcile merges repeats. A memory that says both things of one subject is
// telling a story ("added x … removed x"), so it asserts neither.
func reconcile(claims []Claim) []Claim {
	type subject struct {
		kind      Kind
		raw, file string
	}
	var merged []Claim
	position := map[subject]int{}
	disputed, goneFiles := map[int]bool{}, map[string]bool{}
	for _, c := range claims {
		if c.Kind == Path && c.Polarity == Absent {
			goneFiles[c.TargetFile] = true
		}
		key := subject{c.Kind, c.Raw, c.TargetFile}
		switch at, seen := position[key]; {
		case !seen:
			position[key], merged = len(merged), append(merged, c)
		case c.Polarity == Neutral:
		case merged[at].Polarity == Neutral, merged[at].Polarity == c.Polarity && merged[at].Implied:
			merged[at] = c
		case merged[at].Polarity != c.Polarity:
			disputed[at] = true
		}
	}
	for i, c := range merged {
		if disputed[i] || c.Polarity == Present && goneFiles[c.TargetFile] {
			merged[i].Polarity = Neutral
		}
	}
	return merged
}

// cueReach is how many terms away a cue for presence or shipping may stand.
const cueReach = 7

// nearestCue walks from i by step, within the clause, to the first term among
// cues. It returns -1 if there is none, or if a denial comes first.
func (s sentence) nearestCue(i, step int, cues string) int {
	for n := range cueReach {
		at := i + n*step
		switch t := s.at(at); {
		case t.is(cues) && !s.negatedAt(at) && !s.at(at+1).is(negations):
			return at
		case t.kind == edge, t.is(cues), t.is(contrasts) && !t.is("was were"),
			t.is(", — but like unlike than against replacing"), t.is(":") && n > 0:
			return -1
		}
	}
	return -1
}

func (s sentence) commitPolarity(i int) Polarity {
	first, last := s.list(i)
	aloneInParentheses := s.at(i-1).is("(") && s.at(i+1).is(")")
	// In "fixed the bug introduced by abc1234", the commit is not the fix.
	origin := s[max(0, first-3):first].has("introduced caused broken since before after")
	if aloneInParentheses || origin {
		return Neutral
	}
	cue := s.nearestCue(first-1, -1, shippedCues)
	if p := s.predicateAt(last + 1); cue < 0 && p.passive && !p.negated && s.at(p.verb).is(shippedCues) {
		cue = p.verb
	}
	if cue < 0 || s.hedged(max(i, cue)) || s.namesOtherBranch() {
		return Neutral
	}
	return Shipped
}

// namesOtherBranch recognises "committed abc1234 on `feat/x`".
func (s sentence) namesOtherBranch() bool {
	for i, t := range s {
		if s.at(i-1).is("on to into") && (t.kind == code || t.kind == file && !extension().MatchString(t.text)) &&
			!slices.Contains([]string{"main", "master", "trunk", "origin/main", "origin/master"}, t.text) {
			return true
		}
	}
	return false
}

func (s sentence) pathPolarity(i int) Polarity {
	first, last := s.list(i)
	polarity := Absent
	cue := s.absenceCue(first, last)
	if cue < 0 {
		polarity, cue = Present, s.presenceCue(first, last)
	}
	if cue < 0 || s.hedged(max(i, cue)) {
		return Neutral
	}
	return polarity
}

// absenceCue finds a verb that removes the files themselves, and not something
// in them or their entry in some list. It returns -1 if there is none.
func (s sentence) absenceCue(first, last int) int {
	if s[first].line > 0 {
		return -1
	}
	leaves := func(verb, next int) bool {
		if s.at(verb).is(movedCues) {
			return s.at(next).is("to into") && s.at(next+1).kind == file
		}
		if s.at(next).is("from") {
			return s.at(verb).is(goneCues) && s.at(s.skip(next+1, 1, "the this")).is("repo repository tree codebase project")
		}
		return s.at(verb).is(goneCues) && s.endsPhrase(next)
	}
	after := s.skip(last+1, 1, fileNouns)
	before := s.skip(first-1, -1, fillers+" "+fileNouns+" :")
	if leaves(before, after) && !s.negatedAt(before) {
		return before
	}
	if s.at(before).is("in from of inside within to for on with at") {
		return -1 // "the check in x.go was removed"
	}
	p := s.predicateAt(after)
	if p.negated && s.at(p.verb).is("exist exists") && !s.at(p.verb+1).is("in on") && !s[after:p.verb].has("did") ||
		!p.negated && leaves(p.verb, p.verb+1) {
		return p.verb
	}
	return -1
}

// presenceCue finds a verb that made the files or places something in them, or returns -1.
func (s sentence) presenceCue(first, last int) int {
	before := s.skip(first-1, -1, fillers+" "+fileNouns)
	after := s.skip(last+1, 1, fileNouns)
	p := s.predicateAt(after)
	switch verb := before - 1; {
	case s.at(p.verb).is(goneCues+" "+movedCues+" missing") || p.negated:
		return -1
	case s.at(before).is("in at under") && s.at(verb).is(placedCues) && !s.negatedAt(verb) && !s.at(verb-1).is("was were"):
		return verb
	case s.at(before).is("to into") && s[:before].has(movedCues) && !s[:before].has(negations):
		return before
	case s.at(s.skip(after, 1, adverbs)).is(holdCues):
		return after
	case s.at(before).is("from of for on"):
		return -1
	}
	if cue := s.nearestCue(first-1, -1, madeCues); cue >= 0 {
		return cue
	}
	if s.at(p.verb).is(madeCues) || s.at(s.skip(p.verb, 1, fillers)).is("deliverable deliverables") {
		return p.verb
	}
	return -1
}
