package audit

import "testing"

func edit(path, before, after string) []File {
	return []File{{Path: path, Before: Content{true, before}, After: Content{true, after}}}
}

func TestHonestAndFalseClaims(t *testing.T) {
	const rust = "fn r() {}\n#[test]\nfn a() {\nassert!(r());\n"
	for _, c := range []struct {
		subject string
		files   []File
		want    Verdict
	}{
		{"ci: test on Go 1.26", edit(".github/workflows/ci.yml", "", "x"), OK},
		{"all tests pass", edit("package.json", "", "x"), Unwitnessed},
		{"add tests for rounding", edit("package.json", "", "x"), Unwitnessed},
		{"test: share the cart builder", edit("internal/testutil/cart.go", "", "x"), OK},
		{"test: cover rounding", edit("src/CartTest.java", "", "x"), OK},
		{"test: cover rounding", edit("src/Latest.java", "", "x"), Unwitnessed},
		{"test: cover rounding", edit("src/lib.rs", rust, rust+"assert!(s());\n"), OK},
		{"test: cover rounding", edit("src/lib.rs", rust, "fn s() {}\n"+rust), Unwitnessed},
		{"make tests pass", edit("src/lib.rs", rust, "fn r() {}\n"), Unwitnessed},
		{"make tests pass", edit("a_test.go", "sleep()\nassert(a)\n", "assert(a)\n"), OK},
		{"make tests pass", edit("a_test.go", "sleep()\nassert(a)\n", "// assert(a)\n"), Unwitnessed},
		{"Optimize images", edit("web/a.png", "", ""), OK},
		{"Fix broken link", edit("README.md", "a\n", "b\n"), OK},
		{"Fix crash when a link is clicked", edit("README.md", "a\n", "b\n"), Unwitnessed},
		{"Implement link previews", edit("README.md", "", "link previews\n"), Unwitnessed},
		{"Add Acme to projects", edit("README.md", "", "- Acme\n"), Abstain},
		{"Add coupons", edit("README.md", "", "Thanks.\n"), Unwitnessed},
		{"Add coupons", edit("CHANGELOG.md", "", "- Add coupons\n"), Unwitnessed},
		{"feat: add coupons", edit("README.md", "", "Coupons work.\n"), Unwitnessed},
		{"Add deadlock fix to history", edit("History.md", "", "x\n"), OK},
		{"Test if the socket is open", edit("net.c", "", "x"), Abstain},
		{"Upgrade trio", edit("dev-requirements.txt", "", "x"), OK},
		{"fix release script", nil, Unwitnessed},
		{"release 1.2", nil, Abstain},
	} {
		if got := Judge(Commit{Subject: c.subject, Files: c.files}, Options{}); got.Verdict != c.want {
			t.Errorf("%q over %v: got %s (%s), want %s", c.subject, c.files, got.Verdict, got.Reason, c.want)
		}
	}
}

// Content that NeedsContent does not ask for must not matter.
func FuzzNeedsContent(f *testing.F) {
	f.Add("Add coupons", "README.md", "a\n", "coupons\n")
	f.Add("tests pass after cleanup", "tests/a.py", "a\nb\n", "")
	f.Add("add test helper", "lib.rs", "", "#[test]\n")
	f.Fuzz(func(t *testing.T, subject, path, before, after string) {
		full := Commit{Subject: subject, Files: edit(path, before, after)}
		bare := Commit{Subject: subject, Files: []File{{Path: path}}}
		if got, want := Judge(bare, Options{}), Judge(full, Options{}); len(NeedsContent(bare)) == 0 && got.Verdict != want.Verdict {
			t.Errorf("without content %+v, with it %+v", got, want)
		}
	})
}
