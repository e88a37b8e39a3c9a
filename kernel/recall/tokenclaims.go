package recall

import "slices"

// markImportedPaths rereads `net/http` in "imports `net/http`" as code, not as a directory.
func (s sentence) markImportedPaths() {
	for i, t := range s {
		if t.kind != file || extension().MatchString(t.text) {
			continue
		}
		before := s.skip(i-1, -1, ", and or")
		for s.at(before).kind == code {
			before = s.skip(before-1, -1, ", and or")
		}
		if s.at(before).is(importCues) || s.at(i+1).is("import") {
			s[i].kind = code
		}
	}
}

// reading is one way of tying a code span to a file.
type reading struct {
	polarity Polarity
	file     term
	end      int // the last term that the reading rests on
}

// tokenClaim reads the code span at i. earlier is the last file named before it in its block.
func (s sentence) tokenClaim(i int, earlier term) Claim {
	first, last := s.list(i)
	after := s.skip(last+1, 1, codeNouns)
	claim := Claim{Raw: s[i].text, Kind: CodeToken}
	r := s.asObject(first, after, earlier)
	if r.polarity == Neutral {
		r = s.asSubject(first, after)
	}
	if r.polarity == Neutral && r.file.kind == file && !s.has(contrasts) {
		r.polarity, claim.Implied = Present, true
	}
	if r.file.kind != file {
		r.file = s.nearestFile(i, earlier)
	}
	// A memory about a comment is not refuted by finding its words only in one.
	aboutComments := r.polarity == Present && s.has("comment comments docstring mentions")
	if aboutComments || s.hedged(max(i, r.end)) {
		r.polarity = Neutral
	}
	claim.Polarity, claim.TargetFile, claim.LineHint = r.polarity, r.file.text, r.file.line
	return claim
}

// fileAfter reads one of prepositions at i and then a file. It returns the index that follows them.
func (s sentence) fileAfter(i int, prepositions string) (term, int) {
	at := s.skip(i+1, 1, "the "+fileNouns)
	if !s.at(i).is(prepositions) || s.at(at).kind != file || s.at(at+1).is("s") {
		return term{}, i
	}
	return s[at], s.skip(at+1, 1, ") "+fileNouns)
}

// asObject reads "x.go no longer imports `a`" and "removed `a` from x.go".
func (s sentence) asObject(first, after int, earlier term) reading {
	verb := s.skip(first-1, -1, fillers+" "+codeNouns)
	if noun := s.at(verb + 1); noun.is("import imports") && !s.at(verb).is(goneCues+" added has have contains carries") {
		verb++ // here it is the verb
	}
	none := s.at(verb).is("no")
	if none {
		verb--
	}
	r := reading{polarity: Neutral, end: after}
	var next int
	r.file, next = s.fileAfter(after, "in from to into at (")
	if !s.endsPhrase(next) && !s.at(next).is("for to from via instead") {
		return r
	}
	subject := s.skipAside(s.skip(verb-1, -1, auxiliaries+" "+adverbs+" "+negations), -1)
	negated := none || s.negatedAt(verb)
	switch t := s.at(verb); {
	case t.is(goneCues) && !negated && (r.file.kind == file || s.endsPhrase(after)):
		r.polarity = Absent
	case t.is("added introduced") && !negated:
		r.polarity = Present
	case t.is(holdCues + " " + heldCues):
		// "x.go uses `a` from y.go" is about x.go; "does not use `a` for b" may well use it.
		r.file, r.polarity = term{}, Present
		if negated {
			r.polarity = Absent
		}
		if negated && (!s.endsPhrase(after) || s.at(after).is("in on at during")) {
			r.polarity = Neutral
		}
	default:
		return r
	}
	if r.file.kind != file {
		if subject = s.skip(subject, -1, fileNouns+" : — which"); s.at(subject).kind == file && !s.at(subject-1).is("of from") {
			r.file = s[subject]
		} else if s.at(subject).is("it this that") {
			r.file = earlier
		}
	}
	return r
}

// asSubject reads "`a` lives in x.go" and "`a` in x.go was removed".
func (s sentence) asSubject(first, after int) reading {
	r := reading{polarity: Neutral}
	r.file, after = s.fileAfter(after, "in at (")
	p := s.predicateAt(after)
	r.end = p.verb
	if s.at(s.skip(first-1, -1, fillers)).is("of to for on with from in by") {
		return r // "the call to `a` was removed"
	}
	place := s.skip(p.verb, 1, goneCues+" "+placedCues+" added commented out")
	placed, _ := s.fileAfter(place, "in from to at")
	verb := s.at(p.verb)
	commentedOut := verb.is("commented") || s.at(s.skip(p.verb, 1, "a just only")).is("comment")
	located := verb.is(placedCues+" added") || verb.is("in") && p.passive
	wasLocated := s[min(after, p.verb):min(p.verb, len(s))].has("was were") && !verb.is("added")
	switch {
	case s.at(place).is("in from to") && placed.kind != file && s.at(place+1).kind != commit:
		return reading{polarity: Neutral} // it speaks of some other place
	case (verb.is(goneCues) || commentedOut) && !p.negated, located && p.negated && !wasLocated && !verb.is("added used"):
		r.polarity = Absent
	case located && !p.negated && !wasLocated:
		r.polarity = Present
	default:
		return r
	}
	if placed.kind == file {
		r.file = placed
	}
	return r
}

// nearestFile ties a span to a file when grammar does not. It needs a sign that
// the writer meant to: a line number, an opening "In x.go", or an import.
func (s sentence) nearestFile(i int, earlier term) term {
	if opening, _ := s.fileAfter(0, "in"); opening.kind == file {
		return opening
	}
	if !isStatementOrFlag(s[i].text) {
		return term{}
	}
	isImport := importShape().MatchString(s[i].text)
	for distance := range s {
		for _, t := range []term{s.at(i - distance), s.at(i + distance)} {
			if t.kind == file && (t.line > 0 || isImport) {
				return t
			}
		}
	}
	if earlier.line > 0 && !slices.ContainsFunc(s, func(t term) bool { return t.kind == file }) {
		return earlier
	}
	return term{}
}
