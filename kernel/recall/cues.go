package recall

// The vocabulary, as space-separated lists for [term.is].
const (
	goneCues  = "gone removed deleted dropped stripped eliminated"
	movedCues = "moved renamed"
	madeCues  = "written created wrote added committed shipped landed deliverable deliverables refreshed sketches " +
		"introduce introduces introduced emit emits emitted built ship ships exists exist"
	shippedCues = "fixed shipped landed cut committed merged squash-merged"
	// holdCues have a file as subject and code as object.
	holdCues = "does has have imports contains carries defines declares uses calls accepts holds implements includes requires"
	// heldCues are the forms of holdCues that follow "does" or "does not".
	heldCues   = "do did import contain carry define declare use call accept hold implement include require"
	importCues = "import imports imported require requires"
	// placedCues are followed by "in" and a file.
	placedCues = "is are lives live defined declared implemented present located found used imported remains exists still"

	auxiliaries = "is are was were has have been got does do did"
	adverbs     = "now still also already since currently just finally fully completely entirely only directly both all"
	negations   = "not never no longer nor neither without nothing"
	// fillers may stand between a verb and its object.
	fillers = "the a an its our any both old legacy unused dead orphaned obsolete stale deprecated new top-level"
	// Nouns that restate a name, as in "the `--force` flag". Others make the name a modifier: "the `foo` call".
	fileNouns = "file files directory folder dir module package script"
	codeNouns = "flag flags option import imports line statement function method helper class type struct constant variable"

	// planCues make whatever follows them a plan, a rule, a condition or an example.
	planCues = "will would should could might may must can cannot shall need needs want wants todo planned planning " +
		"propose proposed proposal consider maybe perhaps if unless whether until be e.g. example suppose avoid " +
		"try tried considered rejected thought claimed claims said says wrongly"
	// openingCues do the same, but only where they open a clause.
	openingCues = "when once before whenever next always never add create remove delete ensure make run use put"
	// retractions anywhere in a sentence mean that it does not describe this checkout today.
	retractions = "? yet previously formerly originally initially temporarily later reverted restored recreated " +
		"regenerated reinstalled re-added upstream"
	// contrasts stop mere adjacency from implying presence.
	contrasts = goneCues + " " + movedCues + " " + negations + " instead rather replaced replaces old was were had missing"
)

// hedged reports whether the sentence, read up to term last, stops short of
// asserting how this checkout is now.
func (s sentence) hedged(last int) bool {
	if s.has(retractions) || s.has("branch worktree") && !s.has("main master trunk") {
		return true
	}
	for i := range min(last+1, len(s)) {
		opensClause := i == 0 || s[i-1].kind == mark
		switch t, next := s[i], s.at(i+1); {
		case t.is(planCues),
			opensClause && t.is(openingCues),
			opensClause && t.is("do") && next.is("not"),
			t.is("used going") && next.is("to"),
			t.is("plan plans") && (next.is(":") || next.is("to") && s.at(i+2).kind == word):
			return true
		}
	}
	return false
}

// skip returns the first index from i, moving by step, whose term is not among choices.
func (s sentence) skip(i, step int, choices string) int {
	for s.at(i).is(choices) {
		i += step
	}
	return i
}

// skipAside steps over a parenthesis that starts at i, in the direction of step.
func (s sentence) skipAside(i, step int) int {
	opening, closing := "(", ")"
	if step < 0 {
		opening, closing = closing, opening
	}
	if s.at(i).is(opening) {
		for end := i; s.at(end).kind != edge; end += step {
			if s[end].is(closing) {
				return end + step
			}
		}
	}
	return i
}

// list returns the first and last term of the enumeration ("a, b and c") around i.
func (s sentence) list(i int) (first, last int) {
	end := func(step int) int {
		for at := i; ; {
			next := s.skip(at+step, step, ", and or")
			if next == at+step || s.at(next).kind != s[i].kind {
				return at
			}
			at = next
		}
	}
	first, last = end(-1), end(1)
	// In "removed a, and b is new" each name belongs to a clause of its own.
	if first < last && s.at(s.skip(first-1, -1, fillers)).is(goneCues+" "+madeCues+" "+holdCues+" in from to") &&
		s.at(s.skip(last+1, 1, adverbs)).is(auxiliaries+" "+holdCues+" "+placedCues+" no") {
		if i == last {
			return i, i
		}
		last = s.skip(last-1, -1, ", and or")
	}
	return first, last
}

// predicate is the verb phrase that follows a subject.
type predicate struct {
	verb    int
	negated bool
	// passive is set by a form of "be": "x was removed", unlike "x removed the check".
	passive bool
}

// predicateAt reads "(aside) has not been removed", starting at i.
func (s sentence) predicateAt(i int) predicate {
	i = s.skip(s.skipAside(i, 1), 1, ": — (")
	verb := s.skip(i, 1, auxiliaries+" "+adverbs+" "+negations)
	lead := s[min(i, len(s)):min(verb, len(s))]
	return predicate{verb: verb, negated: lead.has(negations), passive: lead.has("is are was were been got")}
}

// negatedAt reports whether the verb at i is denied, as in "has not removed".
func (s sentence) negatedAt(i int) bool {
	return s.at(s.skip(i-1, -1, auxiliaries+" "+adverbs)).is(negations)
}

// endsPhrase reports whether a noun phrase cannot run on into term i.
func (s sentence) endsPhrase(i int) bool {
	t := s.at(i)
	return t.kind == edge || t.kind == mark || t.kind == commit ||
		t.is("and but in on at as by because since after during so which entirely completely today yesterday last now anymore")
}
