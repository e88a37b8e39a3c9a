package verify

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var everyRung = Stamp{SummaryBundlePrefixes: []string{"docs/SWEEP:"}, ProgressMarkers: []string{"wip"}, TrailerStamp: true, SubPhaseParentFallback: true}

func TestRungs(t *testing.T) {
	for _, c := range []struct {
		plan, phase, subject, body string
		want                       Rung
	}{
		{"CART", "P1", "CART/P1: labels", "", RungDirect},
		{"CART", "P1", "OTHER/P1: labels", "", ""},
		{"CART", "P1", "v1.0.0: OTHER P1", "", ""},
		{"CART", "P1", "v1.0.0: CART P1", "", RungRelease},
		{"CART", "3", "3: labels", "", ""},
		{"CART", "CART3", "v1.0.0: CART 3 and more", "", RungRelease},
		{"CART", "CART3", "v1.0.0: CART3 (postponed)", "", ""},
		{"CART", "CART3", "v1.0.0: spring", "CART2 not done\n- CART3 notes", RungBody},
		{"CART", "CART3", "v1.0.0: XCART3", "", ""},
		{"CART", "CART3", "CART3:persist", "", ""},
		{"CART", "CART3", "CART3: wip", "", ""},
		{"CART", "CART3", "CART: CART3 wipe baskets", "", RungDirect},
		{"CART", "CART3", "CART CART3 snapshot: state", "", ""},
		{"CART", "CART3'", "CART: CART3prime again", "", RungDirect},
		{"CART", "CART3-ui", "CART: CART3 build", "", ""},
		{"CART", "CART3-ui", "CART: CART3 new UI.", "", RungSubPhase},
		{"SWEEP", "dead-code", "docs/SWEEP: drop dead code", "", RungBundleSlug},
		{"SWEEP", "dead-cod", "docs/SWEEP: drop dead code", "", ""},
		{"Корзина", "Этап", "корзина: ЭТАП готов", "", RungDirect},
		{"CART", "CART3", "feat(x): y (CART CART3; closes #1, #2)", "", RungTrailer},
	} {
		if got := newQuery(NewGrammar(everyRung), c.plan, c.phase).match(fold(c.subject), fold(c.body)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// checkProbes asserts that the index cannot hide a stamp, and reports whether there was one.
func checkProbes(t *testing.T, plan, phase, subject, body string) bool {
	grammar := NewGrammar(everyRung)
	q, digest := newQuery(grammar, plan, phase), grammar.Digest(subject, body)
	if fold(plan) == "" || fold(phase) == "" || q.match(strings.ToLower(subject), strings.ToLower(digest.Notes)) == "" {
		return false
	}
	if !slices.ContainsFunc(q.probes(), func(probe []Key) bool {
		return all(probe, func(key Key) bool { return slices.Contains(digest.Keys, key) })
	}) {
		t.Fatalf("no probe for %q %q finds %q %q", plan, phase, subject, body)
	}
	return true
}

func TestProbesFindEveryStamp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	stamps := 0
	for range 20000 {
		plan, phase := pick("CART", "SWEEP", "a b", "é", "c++"), pick("CART3", "Phase 3", "3", "P1", "M1", "x'", "CART3-ui", "é", "+")
		text := func() string {
			return pick("", "", "docs/", "v1.2.3: ", "x (") + pick(plan, plan, "") + pick(": ", " ", "", "/") +
				pick(phase, phase, "Phase 3", "CART3", "3") + pick("", ":", ": y", " ui", ")", "é")
		}
		if checkProbes(t, plan, phase, text(), text()) {
			stamps++
		}
	}
	if stamps < 1000 {
		t.Errorf("only %d stamps were generated", stamps)
	}
}

func FuzzProbes(f *testing.F) {
	f.Add("CART", "CART3", "v1.0.0: x", "CART Phase 3")
	f.Add("CART", "P1", "x (refs CART: P1 #2)", "")
	f.Fuzz(func(t *testing.T, plan, phase, subject, body string) {
		checkProbes(t, plan, phase, subject, body)
		if v := Assess(everyRung, []string{subject}); v.Recognized > v.ShipShaped {
			t.Errorf("got %+v", v)
		}
	})
}

func FuzzPlanDoc(f *testing.F) {
	f.Add("id: CART\n## CART3\n### Files\n`shop/a.go`, https://example.invalid/a.html\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range ParsePlanDoc("a-plan.md", text).sections {
			if slices.ContainsFunc(s.files, func(file string) bool { return file == "" || file[0] == '/' }) {
				t.Errorf("files %q", s.files)
			}
		}
	})
}
