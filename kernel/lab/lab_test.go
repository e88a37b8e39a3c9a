package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// ran is an execution of a command on a tree, whose snapshot has the number on.
func ran(command, tree string, on uint64, exit int) *Record {
	return &Record{Tree: tree, Exec: &Exec{Recipe: Recipe{Command: Command{command}}, On: SnapshotKind.ID(on), Outcome: Outcome{ExitCode: exit}}}
}

func TestStatusFollowsFromTheRecords(t *testing.T) {
	saw := func(tree string) *Record { return &Record{Tree: tree, Snapshot: &Snapshot{Cause: ForExec}} }
	var others []*Record
	for n := range 2 * maxChecks {
		others = append(others, ran(fmt.Sprint("other", n), "fix", 0, 1))
	}
	for name, c := range map[string]struct {
		probe   bool
		records []*Record
		want    Status
	}{
		"nothing ran":                   {true, nil, Untested},
		"the probe passed on no change": {true, []*Record{ran("probe", "base", 0, 0)}, Untested},
		"only something else passed":    {true, []*Record{saw("fix"), ran("ls", "fix", 0, 0)}, Untested},
		"the probe outlasts the others": {true, append([]*Record{saw("fix"), ran("probe", "fix", 0, 0)}, others...), Supported},
		"a pass on older files":         {true, []*Record{saw("fix"), ran("probe", "fix", 0, 0), saw("later")}, Untested},
		"a failure on older files":      {true, []*Record{saw("fix"), ran("probe", "fix", 0, 1), saw("later")}, Refuted},
		"a second try":                  {true, []*Record{saw("fix"), ran("probe", "fix", 0, 1), saw("later"), ran("probe", "later", 0, 0)}, Supported},
		"a pass hides no failure":       {false, []*Record{saw("fix"), ran("test", "fix", 0, 1), ran("ls", "fix", 0, 0)}, Refuted},
		"a failure that was left":       {false, []*Record{saw("fix"), ran("lint", "fix", 0, 1), saw("later"), ran("test", "later", 0, 0)}, Supported},
	} {
		fork := &Record{Tree: "base", Fork: &Fork{StartTree: "base"}}
		if c.probe {
			fork.Fork.Diagnosis = &Diagnosis{Probe: Recipe{Command: Command{"probe"}}}
		}
		for _, news := range c.records {
			fork.Observe(news)
		}
		if got := fork.Status(); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestTrajectories(t *testing.T) {
	for story, want := range map[string]Trajectory{
		"a+ b+ c- d-":    {LastGood: "snap-2", FirstBad: "snap-3"},
		"a- b+":          {LastGood: "snap-2"},
		"a+ b- c+ d-":    {LastGood: "snap-3", FirstBad: "snap-4"},
		"a- b- c-":       {FirstBad: "snap-1", Stuck: true},
		"a- a-":          {FirstBad: "snap-1"},
		"a- b+ a-":       {LastGood: "snap-2", FirstBad: "snap-3", Circling: true},
		"a- b- a- c+ d-": {LastGood: "snap-4", FirstBad: "snap-5"},
	} {
		var records []*Record
		for i, step := range strings.Fields(story) {
			records = append(records, ran("test", step[:1], uint64(i+1), strings.Count(step, "-")))
			records[i].ID = ExecKind.ID(uint64(100 + i))
		}
		want.Command = Command{"test"}
		if got := Trace(records).Trajectories[0]; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: %+v, want %+v", story, got, want)
		}
	}
}

func TestAQueryFindsOtherFormsOfItsWords(t *testing.T) {
	for query, text := range map[string]string{
		"Redis lock timeout": "timeouts on REDIS locks",
		"redis lock":         "--- FAIL: TestRedisLock (0.01s)",
		"expired retry":      "expires_at after 3 retries",
		"class process":      "classes processed",
		"超 时":                "连接超时了",
	} {
		words := Words(text)
		if asked := Words(query); len(asked) == 0 || slices.ContainsFunc(asked, func(word string) bool { return !slices.Contains(words, word) }) {
			t.Errorf("%q gives %q, and %q gives %q", query, asked, text, words)
		}
	}
}

// With words that are all as rare as each other, the order can be worked out by counting.
func TestRankAgreesWithCounting(t *testing.T) {
	const holders = 20
	rapid.Check(t, func(t *rapid.T) {
		words, matches := make([][]Block, rapid.IntRange(1, 4).Draw(t, "words")), map[uint64]int{}
		for i := range words {
			blocks := map[uint64]Postings{}
			numbers := rapid.SliceOfNDistinct(rapid.Uint64Range(1, 3*BlockSize), holders+1, holders+1, rapid.ID).Draw(t, "numbers")
			for _, n := range numbers {
				blocks[n/BlockSize] = blocks[n/BlockSize].With(n, false)
			}
			expired := numbers[holders/2]
			blocks[expired/BlockSize] = blocks[expired/BlockSize].Without(expired)
			for _, n := range slices.Delete(numbers, holders/2, holders/2+1) {
				matches[n]++
			}
			for index, postings := range blocks {
				words[i] = append(words[i], Block{index, postings})
			}
		}
		var want, got []uint64
		for n := range matches {
			want = append(want, n)
		}
		slices.SortFunc(want, func(a, b uint64) int { return cmp.Or(cmp.Compare(matches[b], matches[a]), cmp.Compare(b, a)) })
		limit := rapid.IntRange(1, 100).Draw(t, "limit")
		for _, ranked := range Rank(words, 1000, limit) {
			got = append(got, ranked.Number)
		}
		if want = want[:min(len(want), limit)]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRareAndDescribingWordsCountForMore(t *testing.T) {
	common := Postings{}.With(2, true).With(3, false).With(4, false)
	var got []uint64
	for _, ranked := range Rank([][]Block{{{0, common}}, {{0, Postings{}.With(1, false)}}}, 4, 10) {
		got = append(got, ranked.Number)
	}
	if want := []uint64{1, 2, 4, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
