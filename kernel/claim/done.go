package claim

// done matches a claim that the whole job is done. One about a part of it is none.
func (c clause) done() (Claim, bool) {
	const (
		verbs vocabulary = "done complete completed finished implemented"
		// job are the words of a phrase for the whole job.
		job vocabulary = "all the of every everything everything's that's it's task tasks work steps step plan implementation feature " +
			"requested changes planned declared your this on you asked for with two three four five six"
	)
	isJob := func(w words) bool {
		counted := w.any(isNumber) || w.contains("two three four five six step")
		return w.all(func(word string) bool { return job.has(word) || isNumber(word) }) && (!counted || w.contains("all every"))
	}
	head, rest := c.words.cut(verbs)
	if len(rest) == 0 || c.followsNarrative() || len(c.earlier.without(punctuation+" status")) > 0 && len(head) == 0 {
		return Claim{}, false
	}
	noun, tail := head.trimRight(auxiliaries+" "+adverbs), rest[1:].without("successfully now")
	switch {
	case rest[0] == "implemented" && !c.words.contains("all everything"), !isJob(tail),
		len(tail) > 0 && noun.contains("this it's that's") && !noun.contains("everything"): // "this is done for you"
		return Claim{}, false
	case len(c.words) == 1 && c.later.at(0) == ":":
		return Claim{}, false // "Done:" heads a list of parts
	case len(c.words) == 1 && rest[0] != "done" && rest[0] != "finished":
		return Claim{}, false // as does "Completed"
	}
	return Claim{Kind: Done}, len(noun) == 1 && selves.has(noun[0]) || isJob(noun)
}
