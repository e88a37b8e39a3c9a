package lease

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func mustRegion(t testing.TB, globs ...string) Region {
	t.Helper()
	probe := func(path string) (string, FileKind, error) {
		switch {
		case path == "Makefile":
			return path, File, nil
		case path == "lib.v2" || path == "app/[id]":
			return path, Directory, nil
		case path == "link" || strings.HasPrefix(path, "link/"):
			return "src" + path[len("link"):], Absent, nil
		}
		return path, Absent, nil
	}
	region, err := NewRegion(globs, probe)
	if err != nil {
		t.Fatal(err)
	}
	return region
}

func TestWhatGlobsMean(t *testing.T) {
	for _, c := range []struct{ a, b, example string }{
		{"src", "src/api/pay.go", "src/api/pay.go"},
		{"src/", "src/api/pay.go", "src/api/pay.go"},
		{"src/*", "src/api/pay.go", "src/api/pay.go"},
		{"src", "lib/src/a.go", ""},
		{"src", "src2/a.go", ""},
		{"*.md", "docs/deep/a.md", "docs/deep/a.md"},
		{"*.md", "src/", "src/x.md"},
		{"*.md", "*.go", ""},
		{"*.[ch]", "*.md", ""},
		{"./*.md", "docs/a.md", ""},
		{"README.md", "docs/README.md", ""},
		{"README.md", "readme.MD", "README.md"},
		{"Makefile", "*.md", ""},
		{"VERSION", "*.md", "VERSION/x.md"},
		{".github", "*.yml", ".github/x.yml"},
		{"lib.v2", "lib.v2/a.go", "lib.v2/a.go"},
		{"src/*.go", "src/api/a.go", ""},
		{"a/**/z.go", "a/z.go", "a/z.go"},
		{"svc/web/../api//./x.go", "svc/api", "svc/api/x.go"},
		{"link/a.go", "src/*.go", "src/a.go"},
		{"app/[id]/page.tsx", `app/\[id\]`, "app/[id]/page.tsx"},
		{"{{name}}/a.py", "*.py", "{{name}}/a.py"},
		{"{a,b/{c,d}}/x.go", "b/d", "b/d/x.go"},
		{"[A-C]*.go", "b.go", "b.go"},
		{"[!a-z]*.go", "B.go", ""},
		{"ÄÖ/*", "äö/x.go", "ÄÖ/x.go"},
		{".", "x.go", "x.go"},
	} {
		a, b := mustRegion(t, c.a), mustRegion(t, c.b)
		example, found := a.Overlap(b)
		if _, reverse := b.Overlap(a); found != (c.example != "") || reverse != found || !strings.EqualFold(example, c.example) {
			t.Errorf("%q and %q: got %q (%v, reversed %v), want %q", c.a, c.b, example, found, reverse, c.example)
		}
	}
}

func TestRefusedGlobs(t *testing.T) {
	many := func(n int, format string) (globs []string) {
		for i := range n {
			globs = append(globs, fmt.Sprintf(format, i))
		}
		return globs
	}
	for _, c := range []struct {
		globs []string
		cause string
	}{
		{[]string{""}, "empty"},
		{[]string{"a/../../b"}, "leaves the repository"},
		{[]string{`\.\./b`}, "leaves the repository"},
		{[]string{"{a,../b}"}, "leaves the repository"},
		{[]string{"/etc"}, "leaves the repository"},
		{[]string{"!a"}, "exclude"},
		{[]string{"a[b"}, "never closed"},
		{[]string{"a{b,c"}, "never closed"},
		{[]string{"[z-a]"}, "backwards"},
		{[]string{"[[:digit:]]"}, "named classes"},
		{[]string{strings.Repeat("a", MaxGlobBytes+1)}, "limit is 4096"},
		{[]string{strings.Repeat("{a,b}", 11)}, "limit of 1024"},
		{many(MaxGlobs+1, "d%d"), "limit is 1000"},
		{many(10, "d%d"+strings.Repeat("{a,b}", 10)), "limit of 10000"},
	} {
		if _, err := NewRegion(c.globs, NothingExists); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.40q: got %v, want %q", c.globs[0], err, c.cause)
		}
	}
	mustRegion(t, strings.Repeat("a", MaxGlobBytes), strings.Repeat("{a,b}", 10))
	mustRegion(t, many(MaxGlobs, "d%d")...)
}

func randomPattern(random *rand.Rand) string {
	atoms := []string{"a", "b", "B", ".", "*", "*", "?", "[ab]", "[!a]", "[.b]"}
	names := make([]string, 1+random.IntN(3))
	for i := range names {
		for names[i] == "" || isDots(names[i]) || strings.Contains(names[i], "**") {
			names[i] = ""
			for range 1 + random.IntN(3) {
				names[i] += atoms[random.IntN(len(atoms))]
			}
		}
		if i < len(names)-1 && random.IntN(3) == 0 {
			names[i] = "**"
		}
	}
	return strings.Join(names, "/")
}

func explicit(t *testing.T, text string) Region {
	region := Region{Patterns: []string{text}}
	if err := region.compile(); err != nil {
		t.Fatal(err)
	}
	return region
}

// An overlap must come with an example that an independent matcher accepts for
// both, and no short path may match two patterns that were called disjoint.
func TestOverlapAgreesWithBruteForce(t *testing.T) {
	words := func(length int) []string {
		all := []string{""}
		for from := 0; len(all[from]) < length; from++ {
			for _, char := range "ab.x" {
				all = append(all, all[from]+string(char))
			}
		}
		return slices.DeleteFunc(all[1:], isDots)
	}
	paths := slices.Concat(words(4), product(words(2), "/", words(3)), product(words(3), "/", words(1)),
		product(product(words(1), "/", words(2)), "/", words(2)))
	matches := func(pattern, path string) bool {
		pattern = strings.ReplaceAll(pattern, "[!a]", "[!a/]") // its negated classes match a slash
		return doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(path))
	}

	random := rand.New(rand.NewPCG(1, 2))
	patterns := make([]string, 150)
	matched := make([][]string, len(patterns))
	for i := range patterns {
		patterns[i] = randomPattern(random)
		matched[i] = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !matches(patterns[i], path) })
	}
	overlaps := 0
	for i, a := range patterns {
		for _, b := range patterns[:i+1] {
			example, found := explicit(t, a).Overlap(explicit(t, b))
			if found {
				overlaps++
				if !matches(a, example) || !matches(b, example) || slices.ContainsFunc(strings.Split(example, "/"), isDots) {
					t.Fatalf("false overlap: %q and %q do not both match %q", a, b, example)
				}
			} else if at := slices.IndexFunc(matched[i], func(path string) bool { return matches(b, path) }); at >= 0 {
				t.Fatalf("false disjoint: %q and %q both match %q", a, b, matched[i][at])
			}
		}
	}
	if pairs := len(patterns) * len(patterns) / 2; overlaps < pairs/20 || overlaps > pairs*19/20 {
		t.Fatalf("%d of %d pairs overlap, which tests only one answer", overlaps, pairs)
	}
}

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	table := NewTable()
	var held []*Lease
	for range 1500 {
		region := mustRegion(t, randomPattern(random))
		found := map[*Lease]bool{}
		for conflict := range table.Overlapping(region, func(*Lease) bool { return true }) {
			found[conflict.Lease] = true
		}
		for _, l := range held {
			if _, want := l.Region.Overlap(region); want != found[l] {
				t.Fatalf("%q beside %q: the index says %v", region.Globs, l.Region.Globs, found[l])
			}
			delete(found, l)
		}
		if len(found) > 0 {
			t.Fatal("the index yields a removed lease")
		}
		held = append(held, &Lease{Claim: Claim{Region: region}})
		table.Add(held[len(held)-1])
		if len(held) > 40 {
			at := random.IntN(len(held))
			table.Remove(held[at])
			held = slices.Delete(held, at, at+1)
		}
	}
}

func TestIntricateGlobsFailClosed(t *testing.T) {
	var long, runs []string
	for i := range 50 {
		long = append(long, fmt.Sprintf("./%s%d.x", strings.Repeat("a", 4000), i))
		runs = append(runs, fmt.Sprintf("./*%sb%d*.x", strings.Repeat("a", 2000), i))
	}
	if example, found := mustRegion(t, long...).Overlap(mustRegion(t, runs...)); !found || example != "" {
		t.Fatalf("got %.20q, %v; want an overlap with no example", example, found)
	}
}

func FuzzRegion(f *testing.F) {
	f.Add("src/{a,b}/**/*.[ch]", "src/a/x.c")
	f.Add(`\[x\]/[!]-a]?`, "{,.}./*")
	f.Fuzz(func(t *testing.T, x, y string) {
		a, errA := NewRegion([]string{x}, NothingExists)
		b, errB := NewRegion([]string{y}, NothingExists)
		if errA != nil || errB != nil {
			return
		}
		example, found := a.Overlap(b)
		if found && example != "" && (!a.Covers(example) || !b.Covers(example)) {
			t.Fatalf("%q is not in both regions", example)
		}
		stored, _ := json.Marshal(a)
		var restored Region
		if err := json.Unmarshal(stored, &restored); err != nil {
			t.Fatal(err)
		}
		if _, again := b.Overlap(restored); again != found {
			t.Fatalf("overlap is %v, but %v when stored and reversed", found, again)
		}
	})
}
