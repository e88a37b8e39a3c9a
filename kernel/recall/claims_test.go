package recall

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// asserted lists a text's claims, apart from the neutral ones: +x is present or shipped, -x absent, ~x implied.
func asserted(text string) string {
	var found []string
	for _, c := range Claims(strings.ReplaceAll(text, "´", "`")) {
		sign := "+"
		switch {
		case c.Polarity == Neutral:
			continue
		case c.Polarity == Absent:
			sign = "-"
		case c.Implied:
			sign = "~"
		}
		if c.Kind == CodeToken {
			c.Raw += "@" + c.TargetFile
		}
		found = append(found, sign+c.Raw)
	}
	return strings.Join(found, ", ")
}

func TestAssertions(t *testing.T) {
	sha256 := strings.Repeat("a1", 32)
	for text, want := range map[string]string{
		"Created src/gone.py.":                                  "+src/gone.py",
		"Wrote the plan to docs/removed-plan.md":                "+docs/removed-plan.md",
		"The deliverable is docs/report.md.":                    "+docs/report.md",
		"**Added** ´app/[id]/page.tsx´, ´b.rs´ and Makefile":    "+app/[id]/page.tsx, +b.rs, +Makefile",
		"The router lives in\n´internal/web/´.":                 "+internal/web/",
		"´lib\\util.rb´ was created.":                           "+lib/util.rb",
		"Added [the guide](https://example.invalid) docs/ü.md":  "+docs/ü.md",
		"- [x] added lib/a.ex":                                  "+lib/a.ex",
		"src/old.py was removed.":                               "-src/old.py",
		"src/old.py is gone":                                    "-src/old.py",
		"Deleted the unused ´a/b.go´ and ´a/c.go´.":             "-a/b.go, -a/c.go",
		"´a/b.go´ doesn’t exist anymore":                        "-a/b.go",
		"´a/b.go´ no longer exists.":                            "-a/b.go",
		"Renamed a/b.go to a/c.go.":                             "-a/b.go, +a/c.go",
		"Removed a/b.go and added a/c.go.":                      "-a/b.go, +a/c.go",
		"Removed a/b.go, and a/c.go has the rest.":              "-a/b.go, +a/c.go",
		"a/b.go was removed; a/c.go was added":                  "-a/b.go, +a/c.go",
		"Moved the parser from a/b.go to a/c.go.":               "+a/c.go",
		"src/cli.py:10 still does ´from a import b´.":           "+src/cli.py, +from a import b@src/cli.py",
		"´import yaml´ is gone from src/cli.py:3":               "-import yaml@src/cli.py",
		"The ´import yaml´ in cli.py:3 is now a comment.":       "-import yaml@cli.py",
		"In cli.py:3 we removed ´import yaml´.":                 "-import yaml@cli.py",
		"See cli.py:3. It still has ´import yaml´.":             "+import yaml@cli.py",
		"The ´--force´ flag is still present in cmd/main.go:9.": "+--force@cmd/main.go, +cmd/main.go",
		"´--legacy´ was removed (cli.py:10).":                   "---legacy@cli.py",
		"Removed the ´--legacy´ flag from cli.py.":              "---legacy@cli.py",
		"main.go imports ´net/http´ and ´fmt´.":                 "+main.go, +net/http@main.go, +fmt@main.go",
		"main.go no longer imports ´net/http´.":                 "-net/http@main.go",
		"main.go doesn't call ´os.Exit´.":                       "-os.Exit@main.go",
		"main.go has no ´init()´.":                              "-init()@main.go",
		"a.go defines ´removed´.":                               "+a.go, +removed@a.go",
		"´parse()´ is defined in ´lib/p.js´":                    "+parse()@lib/p.js, +lib/p.js",
		"´parse()´ is no longer in ´lib/p.js´":                  "-parse()@lib/p.js",
		"Look at ´parse()´ in ´lib/p.js´":                       "~parse()@lib/p.js",
		"a.go uses ´Open´ from b.go":                            "+a.go, +Open@a.go",
		"Fixed in abc1234.":                                     "+abc1234",
		"Merged to main as ´abc1234def56´":                      "+abc1234def56",
		"abc1234 was merged.":                                   "+abc1234",
		"Landed in " + sha256:                                   "+" + sha256,
		"## Next\n- added a/b.go\n## Done\n- added a/c.go":      "+a/c.go",
	} {
		if got := asserted(text); got != want {
			t.Errorf("%q asserts %q, want %q", text, got, want)
		}
	}
}

func TestTextsThatAssertNothing(t *testing.T) {
	for _, text := range []string{
		"See src/a.py for details.",
		"We never created src/a.py.",
		"src/a.py was not removed.",
		"We haven't added src/a.py",
		"src/a.py will be created by the generator.",
		"src/a.py should be deleted.",
		"Plan: src/a.py is removed and src/b.py is added.",
		"TODO:\n- src/a.py removed",
		"- [ ] src/a.py created",
		"If src/a.py exists, the build is cached.",
		"When src/a.py is deleted the watcher restarts.",
		"Was src/a.py removed?",
		"~~Created src/a.py~~",
		"<!-- Created src/a.py -->",
		"```\nCreated src/a.py\n```",
		"> RECALL_STALE: src/a.py was removed\n\nNothing else.",
		"Created src/a.py, later replaced.",
		"Created src/a.py. Deleted src/a.py.",
		"Created src/a.py on branch feature.",
		"The parser used to live in src/a.py.",
		"The parser was defined in src/a.py.",
		"Removed the retry loop from src/a.py.",
		"The retry loop in src/a.py was removed.",
		"src/a.py: removed the retry loop.",
		"Removed src/a.py's cache.",
		"Removed src/a.py from .gitignore.",
		"src/a.py was removed from the build.",
		"Ran ´git rm removed´ near src/a.py",
		"Added https://example.invalid/docs/a.md and github.com/a/b.js.",
		"Added support for node.js, Vue.js and Next.js/React.",
		"Shipped v1.2.3 and 3.11/3.12, with read/write locks.",
		"Added the /api/users route and src/*.py and src/<name>.py",
		"Do not import ´yaml´ in a.py.",
		"Removed the ´retry()´ call from a.py.",
		"The call to ´retry()´ in a.py was removed.",
		"a.py does not use ´retry´ for uploads.",
		"´retry´ was removed from the docs.",
		"We use ´new´ instead of ´old´ in a.py.",
		"Fixed the crash (abc1234).",
		"abc1234 was not merged.",
		"Not merged: abc1234",
		"Fixed a bug introduced by abc1234.",
		"Committed abc1234 on ´feat/x´.",
		"Shipped in abc1234, then reverted.",
		"Fixed session 550e8400-e29b-41d4-a716-446655440000, build 20240101, defaced",
	} {
		if got := asserted(text); got != "" {
			t.Errorf("%q asserts %q", text, got)
		}
	}
}

func TestClaimKeepsItsLineAndIsListedOnce(t *testing.T) {
	want := []Claim{
		{Raw: "a.py", Kind: Path, Polarity: Present, TargetFile: "a.py", LineHint: 12},
		{Raw: "--dry-run", Kind: CodeToken, Polarity: Present, TargetFile: "a.py", LineHint: 12},
	}
	if diff := cmp.Diff(want, Claims("See a.py. a.py:12-20 has `--dry-run`. See a.py.")); diff != "" {
		t.Error(diff)
	}
}

func TestANameIsNeverACue(t *testing.T) {
	cue := rapid.SampledFrom(strings.Fields(goneCues + " " + madeCues + " " + planCues + " " + negations))
	rapid.Check(t, func(t *rapid.T) {
		name := fmt.Sprintf("%s/%s_x.go", cue.Draw(t, "directory"), cue.Draw(t, "file"))
		for format, want := range map[string]string{"Created %s.": "+" + name, "Deleted `%s`.": "-" + name, "See %s.": ""} {
			if got := asserted(fmt.Sprintf(format, name)); got != want {
				t.Fatalf("%q of %s asserts %q", format, name, got)
			}
		}
	})
}

func TestAPlanAssertsNothing(t *testing.T) {
	vocabulary := strings.Fields(goneCues + " " + madeCues + " " + holdCues + " is was in from to not , ( ) a/b.go c.py:3 `f()` `--x` abc1234")
	rapid.Check(t, func(t *rapid.T) {
		text := "Maybe " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(vocabulary), 1, 12).Draw(t, "words"), " ")
		if got := asserted(text); got != "" {
			t.Fatalf("%q asserts %q", text, got)
		}
	})
}

func FuzzClaims(f *testing.F) {
	f.Add("# A\n- removed `x()` from a/b.go:3 (fixed in abc1234)\n```\n`")
	f.Add("`a` (b.go) is no longer in `c/d` — `import e` has been")
	f.Fuzz(func(t *testing.T, text string) {
		seen := map[[3]string]bool{}
		for _, c := range Claims(text) {
			key := [3]string{string(c.Kind), c.Raw, c.TargetFile}
			if c.Raw == "" || c.Polarity == "" || seen[key] {
				t.Fatalf("empty or repeated claim %+v", c)
			}
			seen[key] = true
		}
	})
}
