package citation

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestQuoteIn(t *testing.T) {
	opinion := "The court’s “ﬁrst” duty—to protect the peti-\ntioner *645 and his heirs[3]—is unlawful to\n" +
		"\f   Cite as: 1 U. S. ____ (2000)   3\n\n   Opinion of the Court\n\nabandon. It can't award 1.5 million dollars. " +
		strings.Repeat("Filler words. ", 200) + "So ordered."
	for quote, want := range map[string]bool{
		`"the court's 'first' duty -- to protect"`:         true,
		"protect the petitioner and his heirs is unlawful": true,
		"protect the petitioner *645 and his heirs":        true,
		"is unlawful to abandon":                           true,
		"[t]he court's first duty . . . is unlawful":       true,
		"first duty … to abandon":                          true,
		"first duty * * * to abandon":                      true,
		"duty to protect[ing] [Ms. Doe] and his heirs":     true,
		"to protect the petitioner (emphasis added)":       true,
		"to protect the respondent":                        false,
		"lawful to abandon":                                false,
		"is [not] unlawful to abandon":                     false,
		"to abandon . . . first duty":                      false,
		"first duty . . . So ordered":                      false,
		"to abandon. It can":                               false,
		"award 15 million dollars":                         false,
		"[anything at all that I like] the":                false,
	} {
		if got := ParseQuote(quote).In(opinion); got != want {
			t.Errorf("%q: found = %v", quote, got)
		}
	}
}

func TestAPassageIsFoundUntilAWordChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-y]{4,8}`), 4, 40).Draw(t, "words")
		opinion := strings.Join(words, rapid.SampledFrom([]string{" ", "\r\n", ", ", "\u00a0", " *12 ", "—"}).Draw(t, "separator"))
		passage := words[rapid.IntRange(0, len(words)-4).Draw(t, "start"):]
		at := rapid.IntRange(1, len(passage)-2).Draw(t, "at")
		with := func(word string) Quote {
			return ParseQuote(strings.Join(passage[:at], " ") + " " + word + " " + strings.Join(passage[at+1:], " "))
		}
		if !with(strings.ToUpper(passage[at])).In(opinion) || !with("...").In(opinion) || with("zz").In(opinion) {
			t.Fatalf("wrong about %q in %q", passage, opinion)
		}
	})
}

func FuzzQuote(f *testing.F) {
	f.Add("[T]he right . . . can't be[] é", "the right *3 of 1.5 can’t be e")
	f.Fuzz(func(t *testing.T, quote, opinion string) {
		if q := ParseQuote(quote); q.In(opinion) && (!q.Checkable() || q.In("")) {
			t.Fatal("an empty quotation or opinion matched")
		}
	})
}
