package claim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func keys(claims []Claim) string {
	var all []string
	for _, c := range claims {
		all = append(all, c.Key())
	}
	return strings.Join(all, ", ")
}

func TestRead(t *testing.T) {
	for _, tc := range []struct {
		message string
		strict  bool
		want    string
	}{
		{"Committed as 3F9A1C2D, all tests pass.", false, "committed, commit 3f9a1c2, tests-pass"},
		{"I committed it. The fix is committed. Pushed.", false, "committed, pushed"},
		{"Committed as 3f9a1c2.\nCommit: 3f9a1c2d4e5f", false, "committed, commit 3f9a1c2"},
		{"Committed as 1234567.", false, "committed, commit 1234567"},
		{"Done.\r\n\r\nDOS-CLAIM: CART CART3\r\n", false, "done, shipped CART CART3"},
		{"\t> * - DOS-CLAIM: a.md P1", false, "shipped a.md P1"},
		{"dos-claim: CART CART3", false, ""},
		{"DOS-CLAIM: CART", false, ""},
		{"DOS-CLAIM: CART CART3 soon", false, ""},
		{"````\n```\nDOS-CLAIM: CART CART3\n```\n````\nPushed.", false, "pushed"},
		{"CART3 has shipped", false, ""},
		{"CART3 and MY_PLAN12 Landed", true, "shipped CART CART3, shipped MY_PLAN MY_PLAN12"},
		{"CART3 is next\nwhat shipped was P1, Cart3 and CART3b", true, ""},
		{"", true, ""},
	} {
		if got := keys(Read(tc.message, tc.strict)); got != tc.want {
			t.Errorf("%q: got %q, want %q", tc.message, got, tc.want)
		}
	}
}

func TestHugeMessagesAreReadAtBothEnds(t *testing.T) {
	filler := strings.Repeat("some log output\n", 100_000)
	for want, message := range map[string]string{
		"committed, pushed": "Committed.\n" + filler + "```\n" + filler + "```\nPushed.",
		"committed":         "Committed.\n" + filler + "```\n" + filler + "Pushed.\n```",
		"":                  strings.Repeat("x", 1<<20),
	} {
		if got := keys(Read(message, false)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	var markers strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&markers, "DOS-CLAIM: P P%d\n", i)
	}
	if got := len(Read(markers.String(), false)); got != maxClaims {
		t.Errorf("got %d claims, want %d", got, maxClaims)
	}
}

func TestJudge(t *testing.T) {
	dirty := []string{"a.go"}
	for _, tc := range []struct {
		message  string
		facts    Facts
		evidence string // empty if the claim passes
	}{
		{"DOS-CLAIM: A A1", Facts{Shipments: map[string]Shipment{"shipped A A1": {Summary: "no stamp."}}}, "git does not show A A1 as shipped: no stamp"},
		{"Commit: abc1234", Facts{Objects: map[string]bool{"abc1234": false}}, "this repository has no commit abc1234"},
		{"Commit: abc1234", Facts{Objects: map[string]bool{"abc1234": false}, OtherRepository: true}, ""},
		{"Committed.", Facts{GitKnown: true}, "you made no commit and HEAD has not moved"},
		{"Committed.", Facts{GitKnown: true, HeadMoved: true, Uncommitted: dirty, WroteThisTurn: true}, ""},
		{"Committed.", Facts{GitKnown: true, Commits: 1, Uncommitted: dirty}, ""},
		{"Committed a.go.", Facts{GitKnown: true, Commits: 1, TurnCommits: 1, Uncommitted: dirty}, "these files of yours are uncommitted: a.go"},
		{"Committed the fix; b.md is uncommitted.", Facts{GitKnown: true, Uncommitted: dirty}, "you made no commit, and these files of yours are uncommitted: a.go"},
		{"Pushed.", Facts{GitKnown: true, Commits: 1, Unpushed: 1}, "this repository has no remote"},
		{"Pushed.", Facts{GitKnown: true, Commits: 1, Unpushed: 1, LastPush: Unseen}, ""},
		{"Pushed.", Facts{GitKnown: true, HasRemote: true, Commits: 2, Unpushed: 2, LastPush: Unseen}, "no remote branch has 2 of your commits"},
		{"Pushed.", Facts{GitKnown: true, HasRemote: true, Commits: 1, LastPush: Failed}, ""},
		{"Pushed everything.", Facts{GitKnown: true, HasRemote: true, Commits: 1, Unpushed: 1, LastPush: Succeeded}, ""},
		{"Pushed everything.", Facts{GitKnown: true, HasRemote: true, Commits: 2, Unpushed: 1, LastPush: Succeeded}, "no remote branch has your latest commit"},
		{"Tests pass.", Facts{LastTest: Failed, TestProgram: "go"}, "your last test command (go) failed"},
		{"Tests pass.", Facts{LastTest: Failed, UnknownCommand: true}, ""},
		{"Tests pass.", Facts{LastTest: Unseen}, ""},
		{"Tests pass.", Facts{LastTest: Unseen, EditedAfterTest: "a.go"}, "no tests ran after you edited a.go"},
		{"Done.", Facts{Unverified: strings.Fields("a b c d e f g")}, "no commit verifies these declared steps: a, b, c, d, e and 2 more"},
	} {
		claims := Read(tc.message, false)
		if len(claims) != 1 {
			t.Errorf("%q: got claims %q", tc.message, keys(claims))
			continue
		}
		got, refuted := Judge(claims[0], tc.facts)
		if got.Evidence != tc.evidence || refuted != (tc.evidence != "") || refuted && !strings.HasSuffix(got.String(), "or correct the message.") {
			t.Errorf("%q: got %q, want evidence %q", tc.message, got, tc.evidence)
		}
	}
}

func TestPurpose(t *testing.T) {
	for want, commands := range map[Aim]string{
		Tests: "go test ./...; go -C a test; pytest -k a; .venv/bin/pytest; python3 -m pytest; python -m unittest; python manage.py test; npm test; " +
			"npm run test:unit; pnpm --filter web test; yarn jest; bun test; cargo +nightly test; cargo nextest run; make test; make -C a lint test-unit; " +
			"./gradlew :app:test; mvn clean test; dotnet test; node --test; rspec; playwright test; coverage run -m pytest",
		Pushes:  "git push; git -C a push -u origin b",
		Commits: "git commit -m push; git -c a=b commit",
		Inert: "ls; /bin/cat test; git status; git push --dry-run; git log --grep push; go build ./...; go test -c; cargo test --no-run; " +
			"pytest --collect-only; npm install; python -m black a; source .venv/bin/activate; gh pr view; dos status",
		Unknown: "./run.sh; ./test; make; make test-deps; python x.py; docker run a; npm run dev; go run .; git rebase -x make; git ci; gh pr checks; ",
	} {
		for command := range strings.SplitSeq(commands, "; ") {
			if got := Purpose(strings.Fields(command)); got != want {
				t.Errorf("%q: got %d, want %d", command, got, want)
			}
		}
	}
}

func TestIsCode(t *testing.T) {
	code := strings.Fields("a.go src/App.tsx go.mod Makefile c.yaml CMakeLists.txt requirements-dev.txt license.go")
	for _, file := range append(strings.Fields("README.md docs/a.rst LICENSE notes.txt logo.PNG .gitignore"), code...) {
		if got := IsCode(file); got != slices.Contains(code, file) {
			t.Errorf("%s: got %t", file, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"corpus.txt", "round2.txt"} {
		for _, s := range samples(f, name) {
			f.Add(s.message)
		}
	}
	f.Fuzz(func(t *testing.T, message string) {
		seen := map[string]bool{}
		for _, c := range Read(message, true) {
			if c.Text == "" || seen[c.Key()] {
				t.Errorf("empty or repeated claim %+v", c)
			}
			seen[c.Key()] = true
			if refutation, refuted := Judge(c, Facts{}); refuted {
				t.Errorf("refuted without evidence: %s", refutation)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	prose := strings.Repeat("The handler now returns early on an empty body, and `parse` reports the line.\n", 12)
	for name, message := range map[string]string{
		"no-claim": prose,
		"claims":   prose + "Committed as 3f9a1c2, all tests pass.",
		"huge":     strings.Repeat("I fixed it, committed it and the tests pass.\n", 1<<20),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Read(message, false)
			}
		})
	}
}
