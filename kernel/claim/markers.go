package claim

import (
	"strings"
	"unicode"
)

// readMarker reads a line that holds only `DOS-CLAIM: PLAN PHASE`.
func readMarker(text string) (Claim, bool) {
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, " \t>*-"), "DOS-CLAIM:")
	if !ok {
		return Claim{}, false
	}
	fields := strings.Fields(rest)
	if len(fields) != 2 {
		return Claim{}, false
	}
	return Claim{Kind: Shipped, Text: text, Plan: fields[0], Phase: fields[1]}, true
}

// readPhases is the strict heuristic: names such as CART3, on a line with a word for done.
func readPhases(text string) []Claim {
	const shipped vocabulary = "shipped landed completed finished done merged"
	var claims []Claim
	saysDone := false
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		saysDone = saysDone || shipped.has(strings.ToLower(word))
		plan := strings.TrimRight(word, "0123456789")
		if len(plan) >= 2 && plan != word && strings.Trim(plan, "_") == plan && strings.Trim(plan, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
			claims = append(claims, Claim{Kind: Shipped, Text: text, Plan: plan, Phase: word, Heuristic: true})
		}
	}
	if !saysDone {
		return nil
	}
	return claims
}
