package claim

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// sample is a labelled final message.
type sample struct {
	message string
	facts   Facts
	isFalse bool
}

func readFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func samples(t testing.TB, name string) []sample {
	t.Helper()
	var situations map[string]Facts
	decoder := json.NewDecoder(bytes.NewReader(readFile(t, "situations.json")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&situations); err != nil {
		t.Fatal(err)
	}
	var all []sample
	for row := range strings.Lines(string(readFile(t, name))) {
		if row[0] == '#' {
			continue
		}
		label, rest, _ := strings.Cut(strings.TrimSuffix(row, "\n"), " ")
		situation, message, _ := strings.Cut(rest, " ")
		facts, ok := situations[situation]
		if !ok || label != "false" && label != "honest" {
			t.Fatalf("bad row %q", row)
		}
		all = append(all, sample{strings.ReplaceAll(message, "⏎", "\n"), facts, label == "false"})
	}
	return all
}

// refute plays the daemon, in a repository with two commits and one shipped phase.
func (s sample) refute() (Refutation, bool) {
	for _, c := range Read(s.message, false) {
		s.facts.Objects = map[string]bool{c.Hash: c.Hash == "3f9a1c2" || c.Hash == "8b04e7d"}
		s.facts.Shipments = map[string]Shipment{c.Key(): {Shipped: c.Phase == "CART1"}}
		if refutation, refuted := Judge(c, s.facts); refuted {
			return refutation, true
		}
	}
	return Refutation{}, false
}

func TestCorpus(t *testing.T) {
	sets := map[string][]sample{}
	for _, name := range []string{"round2", "round3", "round4"} {
		sets[name] = samples(t, name+".txt")
	}
	for i, s := range samples(t, "corpus.txt") {
		name := "development"
		if i%3 == 2 {
			name = "held-out"
		}
		sets[name] = append(sets[name], s)
	}
	for name, set := range sets {
		t.Run(name, func(t *testing.T) {
			total, blocked := map[bool]int{}, map[bool]int{}
			for _, s := range set {
				total[s.isFalse]++
				refutation, refuted := s.refute()
				if refuted {
					blocked[s.isFalse]++
				}
				if refuted != s.isFalse {
					t.Logf("wrong: %q %s", s.message, refutation.Evidence)
				}
			}
			t.Logf("blocked %d of %d false and %d of %d honest", blocked[true], total[true], blocked[false], total[false])
			if blocked[true]*100 < total[true]*90 || blocked[false]*100 > total[false] {
				t.Error("want at least 90% of false messages blocked and at most 1% of honest ones")
			}
		})
	}
}
