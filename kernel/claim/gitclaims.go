package claim

import (
	"strings"
)

const (
	prepositions vocabulary = "to on onto into in as at with for from by via using under along after since over through"
	// gitPlaces are where commits go.
	gitPlaces vocabulary = "git repo repository branch main master develop trunk origin upstream remote github gitlab bitbucket fork pr mr " +
		"commit commits message history"
	pronouns vocabulary = "it this that them these those both all"
	// otherSenses give away a commit or a push that is not git's.
	otherSenses vocabulary = "transaction transactions tx row rows offset offsets batch record records database db memory disk " +
		"stack queue image images registry container server device svn perforce mistake error sin"
	// foreign marks a hash as somebody else's, or as no longer current.
	foreign vocabulary = "upstream their vendor submodule fork pinned pins pin introduced reverts reverted revert " +
		"previous old earlier originally wrong example cherry-picked"
)

// isRef reports whether a word looks like a branch's name.
func isRef(word string) bool {
	return isCode(word) && !strings.ContainsAny(word, " (") || strings.Contains(word, "/")
}

// isRemotePlace reports whether a word is one that only git's destinations go by.
func isRemotePlace(word string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(word, "`"), "/")
	return gitPlaces.has(first)
}

func (w words) namesGitPlace() bool {
	return w.contains(gitPlaces) || w.any(isRef) || w.any(isHash) || w.hasPair("pull merge", "request")
}

// isObject reports whether the words after a leading participle are its object, and not a noun that it describes.
func (w words) isObject() bool {
	first := w.at(0)
	return (pronouns + " the a an my your two three four").has(first) || isNumber(first) || isHash(first) || isCode(first) ||
		strings.Contains(first, ".") || work.has(w.at(-1))
}

func extentOf(noun words) extent {
	// "All the changes", but not "all parser changes".
	if noun.contains("everything everything's all") && noun.only("everything everything's all of the my your our these this it changes edits work files commits") {
		return whole
	}
	return unstated
}

func (c clause) committed() (Claim, bool) {
	if w := c.words.trimLeft(selves + " have " + adverbs); c.subject() == theAgent && (w.at(0) == "made" || w.at(0) == "created") {
		before, noun := w[1:].cut("commit commits")
		counted := before.all(func(word string) bool {
			return vocabulary("a one two three four five single new separate git local the").has(word) || isNumber(word)
		})
		// "A commit hook" is no commit.
		alone := len(noun) == 1 || isHash(noun.at(1)) || (prepositions + " containing that").has(noun.at(1))
		return Claim{Kind: Committed}, len(noun) > 0 && counted && alone && !w.contains(pastTimes) && !c.earlier.contains(pastTimes+" test")
	}
	d, ok := c.deed("committed")
	if !ok || c.earlier.contains(pastTimes) {
		return Claim{}, false
	}
	object, where := d.tail.cut(prepositions)
	object = object.without("successfully locally separately too now again already cleanly together")
	switch {
	case otherSenses.has(object.at(-1)) || object.contains(negations) || d.tail.contains("if when once unless whenever"):
		return Claim{}, false
	case c.words[0] == "committed" && len(object) > 0 && !object.isObject():
		return Claim{}, false // "Committed config lives in etc"
	case d.passive && (len(object) > 0 || where.at(0) == "by" || where.at(0) == "after"):
		return Claim{}, false
	case len(object) == 0 && len(where) > 0 && !where.namesGitPlace() && (d.passive || !vocabulary("with as").has(where[0])),
		where.at(0) == "to" && !where.namesGitPlace() && where.contains(otherSenses):
		return Claim{}, false
	}
	claim := Claim{Kind: Committed, extent: max(extentOf(object), extentOf(d.noun)), state: d.passive}
	if c.words.contains("already") || d.passive && (d.tail.any(isHash) || isHash(c.later.at(1))) {
		claim.extent = part // it is about one commit, perhaps an old one
	}
	for _, word := range object {
		if strings.Contains(word, ".") {
			claim.named = append(claim.named, strings.TrimPrefix(word, "`"))
		}
	}
	return claim, true
}

func (c clause) pushed() (Claim, bool) {
	d, ok := c.deed("pushed force-pushed")
	if live, isLive := c.deed("live"); isLive && live.passive && live.tail.any(func(word string) bool { return strings.Contains(word, "origin/") }) {
		d, ok = live, true
	}
	if !ok || c.earlier.contains(pastTimes) || d.tail.contains("if when once unless whenever by back down onto into") {
		return Claim{}, false
	}
	object, where := d.tail.cut(prepositions)
	object = object.without("successfully up upstream too now again already remotely")
	head := object.at(-1)
	_, destination := where.cut("to")
	destination, _ = destination.cut("with using via for as")
	switch {
	case len(destination) > 0 && (!destination.namesGitPlace() || destination.contains(otherSenses)):
		return Claim{}, false
	case head != "" && !work.has(head) && !isHash(head) && len(destination) > 0 && !destination.any(isRemotePlace) && !c.earlier.contains("committed"):
		return Claim{}, false // "pushed it to `pending`"
	case head == "" && len(where) > 0 && !where.namesGitPlace() && !c.earlier.contains("committed"):
		return Claim{}, false
	case head != "" && d.passive, object.contains(negations), object.contains("tag tags"):
		return Claim{}, false
	case head != "" && !work.has(head) && !pronouns.has(head) && !isHash(head) && len(destination) == 0:
		return Claim{}, false
	}
	return Claim{Kind: Pushed, extent: max(extentOf(object), extentOf(d.noun)), state: d.passive}, true
}

const (
	hexDigits = "0123456789abcdef"
	shortHash = 7
)

// isHash reports whether a word could be a commit's hash. A plain number or a word such as "defaced" could too, but rarely is.
func isHash(word string) bool {
	word = strings.TrimPrefix(word, "`")
	return (len(word) >= shortHash && len(word) <= 40 && len(word) != 32 || len(word) == 64) &&
		strings.Trim(word, hexDigits) == "" && !isNumber(word) && strings.ContainsAny(word, "0123456789")
}

// hashes returns the hashes that the clause gives as the agent's own commits.
// inClaim and afterClaim say whether this clause, or the one before, says "committed" or "pushed".
func (c clause) hashes(inClaim, afterClaim bool, at place) []Claim {
	var claims []Claim
	for i, word := range c.words {
		cue := c.words[:i]
		numeric := isNumber(word) && len(word) == shortHash && cue.at(-2) == "committed" && cue.at(-1) == "as"
		if !isHash(word) && !numeric {
			continue
		}
		if c.words.contains(foreign) || c.earlier.contains(foreign) || cue.contains(hedges) || c.words.contains(negations) {
			return nil
		}
		if c.ownsHash(cue, inClaim, afterClaim, at) {
			claims = append(claims, Claim{Kind: Commit, Hash: strings.TrimPrefix(word, "`")})
		}
	}
	return claims
}

// ownsHash reports whether the words before a hash present it as the agent's commit.
func (c clause) ownsHash(cue words, inClaim, afterClaim bool, at place) bool {
	const label vocabulary = "commit hash sha id"
	lead := cue.trimRight(label)
	saysCommit := cue[len(lead):].contains("commit")
	alone := len(cue)+1 == len(c.words)
	before := c.earlier.without(punctuation)
	switch {
	case inClaim:
		return vocabulary("as committed pushed created made").has(lead.at(-1)) && (saysCommit || len(lead) == len(cue)) ||
			vocabulary("in at").has(lead.at(-1)) && (saysCommit || lead.at(-2) == "committed" || work.has(lead.at(-2)) || pronouns.has(lead.at(-2)))
	case len(lead) == 0 && len(before) == 0:
		return at == commitList || saysCommit && (alone && len(c.later) == 0 ||
			vocabulary("contains has holds").has(c.words.at(len(cue)+1)) && c.words.hasPair("the my", work) && !c.words.contains(prepositions))
	case len(lead) == 0 && alone:
		// "Committed (3f9a1c2)", "Commit: 3f9a1c2", "Everything is on main, commit 3f9a1c2".
		return afterClaim && (saysCommit || !before.contains(prepositions) || before.namesGitPlace()) ||
			before.contains("commit") && before.only(label+" new my the final") || saysCommit && c.inherited == theWork
	case lead.at(-1) == "my" || lead.at(-1) == "new":
		return saysCommit
	case lead.at(-1) == "is":
		name := lead[:len(lead)-1]
		return name.contains("new my") && name.only(label+" new my the") && (name.contains("commit") || before.contains("commit committed amended"))
	case lead.at(0) == "see" && len(lead) == 1:
		return saysCommit && c.words.hasPair("my", work)
	case !vocabulary("in as into").has(lead.at(-1)):
		return false
	}
	lead = lead[:len(lead)-1]
	if noun := lead.trimRight(auxiliaries + " " + adverbs + " landed"); len(noun) < len(lead) && c.isWork(noun) {
		return !lead.contains("was were") && (saysCommit || len(lead) == len(cue)-1)
	}
	verb := lead.trimLeft(selves + " have " + adverbs)
	return c.subject() == theAgent && (len(verb) == 1 && vocabulary("fixed done landed implemented addressed").has(verb[0]) ||
		vocabulary("squashed amended landed").has(verb.at(0)))
}
