package citation

import (
	"slices"
	"strings"
	"testing"
)

func TestCites(t *testing.T) {
	for text, want := range map[string]string{
		"576 U.S. 644":    "576 U.S. 644",
		"576\u00a0us 644": "576 U.S. 644",
		"Obergefell v. Hodges, 576 U. S. 644, 675 (2015)": "576 U.S. 644",
		"576 U.S. 644, 135 S.Ct. 2584, 192 L.Ed.2d 609":   "576 U.S. 644|135 S. Ct. 2584|192 L. Ed. 2d 609",
		"5 U.S. (1 Cranch) 137 (1803)":                    "5 U.S. 137",
		"925 F. 3rd 1339 (11th Cir. 2019)":                "925 F.3d 1339",
		"34 F. App’x 547":                                 "34 F. App'x 547",
		"12 Cal. App. 4th 345":                            "12 Cal. App. 4th 345",
		"Local 28 v. EEOC 478 U.S. 421":                   "478 U.S. 421",
		"42 U.S.C. § 1983; 42 USC 1983":                   "",
		"576 U.S. at 675":                                 "",
	} {
		if got := strings.Join(Cites(text), "|"); got != want {
			t.Errorf("Cites(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNamesAgree(t *testing.T) {
	for _, tc := range []struct {
		claimed, actual string
		want            bool
	}{
		{"OBERGEFELL vs HODGES", "Obergefell v. Hodges", true},
		{"Hodges v. Obergefell", "Obergefell v. Hodges", true},
		{"Miranda", "Miranda v. Arizona", true},
		{"Brown v. Bd. of Educ.", "Brown v. Board of Education of Topeka", true},
		{"Chevron v. NRDC", "Chevron U. S. A. Inc. v. Natural Resources Defense Council, Inc.", true},
		{"U.S. v. Nixon", "United States v. Nixon", true},
		{"New Jersey v. TLO", "New Jersey v. T. L. O.", true},
		{"Dep’t of Commerce v. N.Y.", "Department of Commerce v. New York", true},
		{"Pena-Rodriguez v. Colorado", "Peña-Rodriguez v. Colorado", true},
		{"Matter of Gault", "In Re Gault", true},
		{"Smith v. Jones", "Smith v. Brown", false},
		{"John Smith v. Acme", "John Brown v. Acme", false},
		{"United States v. Nixon", "United States v. Lopez", false},
		{"Doe v. United Airlines", "Doe v. United States", false},
		{"Brown v. Board of Regents", "Brown v. Board of Education", false},
		{"Gault v. Jones", "In re Gault", false},
		{"United States", "United States v. Nixon", false},
		{"v.", "Smith v. Brown", false},
		{"Smith v. Jones", "", false},
	} {
		if got := namesAgree(tc.claimed, tc.actual); got != tc.want {
			t.Errorf("namesAgree(%q, %q) = %v", tc.claimed, tc.actual, got)
		}
	}
}

func TestParallelCitationsMustBeOneCase(t *testing.T) {
	a := Cluster{Name: "Alpha v. Beta", Citations: []string{"1 U.S. 1", "2 S. Ct. 2"}}
	b := Cluster{Name: "Gamma v. Delta", Citations: []string{"3 S. Ct. 3"}}
	for second, want := range map[string]Verdict{"2 S.Ct. 2": Match, "3 S. Ct. 3": Unresolved, "2 S. Ct. 22": Unresolved} {
		lookups := []Lookup{{[]string{"1 U.S. 1"}, []Cluster{a, b}}, {[]string{second}, []Cluster{a, b}}}
		if got := Judge(Query{Cite: "1 U.S. 1, " + second}, Facts{Lookups: lookups}); got.Verdict != want {
			t.Errorf("%s: got %+v", second, got)
		}
	}
}

func FuzzCitesAndNames(f *testing.F) {
	f.Add("See A.B. v. Dep't of É, 5 U.S. (1 Cranch) 137", "ab v")
	f.Fuzz(func(t *testing.T, a, b string) {
		cites := Cites(a)
		if slices.ContainsFunc(cites, func(c string) bool { return len(strings.Fields(c)) < 3 }) || len(cites) == 0 && nameIn(a) != "" {
			t.Fatalf("cites %q, name %q", cites, nameIn(a))
		}
		if len(parties(a)) == 2 && len(parties(b)) == 2 && namesAgree(a, b) != namesAgree(b, a) {
			t.Fatal("agreement depends on the order")
		}
		namesAgree(a, b)
	})
}
