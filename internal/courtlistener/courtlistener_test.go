package courtlistener

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"dosd/kernel/citation"
)

type routes = map[string]http.HandlerFunc

// expect resolves q and checks the verdict, a part of the JSON, and what holds of every result.
func expect(t *testing.T, cfg Config, q citation.Query, verdict citation.Verdict, part string) {
	t.Helper()
	got := Resolve(t.Context(), cfg, q)
	encoded, err := json.Marshal(got)
	text := string(encoded)
	if err != nil || got.Verdict != verdict || !strings.Contains(text, part) {
		t.Errorf("%.200v: want %s with %q, got %.900s", q, verdict, part, text)
	}
	if strings.Contains(text, goodToken) || strings.Contains(text, ":null") || got.Interpretation == "" {
		t.Errorf("a token, a null or no interpretation in %s", text)
	}
}

func TestBothRoutesAgree(t *testing.T) {
	for _, overrides := range []routes{nil, {"citation-lookup": reply(http.StatusBadGateway, "")}} {
		cfg := Config{newService(t, overrides).URL, goodToken}
		for _, tc := range []struct {
			cite, name, quote string
			verdict           citation.Verdict
			part              string
		}{
			{"576 U.S. 644", "", "", citation.Match, `"matched_name":"Alpha v. Beta","quote_check":"not_given"`},
			{"576 US 644", "alpha v beta", "", citation.Match, `"clusters":[{"name":"Alpha v. Beta","citations":["576 U.S. 644"]}]`},
			{"See Alpha v. Beta, 576 U.S. 644, 650 (2015)", "", "", citation.Match, `"reachable":true`},
			{"Alpha v. Omega, 576 U.S. 644 (2015)", "", "", citation.Unresolved, "Omega"},
			{"576 U.S. 644", "Alpha v. Omega", "", citation.Unresolved, `is \"Alpha v. Beta\", not`},
			{"576 U.S. 64", "", "any quotation at all", citation.Unresolved, `"quote_check":"not_checked"`},
			{"42 U.S.C. § 1983", "", "", citation.Unresolved, "statutes"},
			{"1 U.S. 10", "Epsilon v. Zeta", "", citation.Match, `"matched_name":"Epsilon v. Zeta"`},
			{"1 U.S. 10", "", "motion to dismiss", citation.Match, `"matched_name":"Epsilon v. Zeta"`},
			{"1 U.S. 10", "Gamma v. Delta", "motion to dismiss", citation.Mismatch, `"quote_check":"missing"`},
			{"576 U.S. 644", "", "“[t]he right to be heard is fundamental & old. Affirmed.”", citation.Match, `"quote_check":"found"`},
			{"576 U.S. 644", "", "I would hold otherwise", citation.Match, `"quote_check":"found"`},
			{"576 U.S. 644", "", "The right to be seen", citation.Mismatch, `"quote_check":"missing"`},
			{"576 U.S. 644", "", "no", citation.Match, `"quote_check":"too_short"`},
			{"2 U.S. 20", "", "any quotation at all", citation.Abstain, "no text"},
			{" ", "", "", citation.Abstain, "no citation"},
			{"1 U.S. 10", "", strings.Repeat("a ", 20_000), citation.Abstain, "limited to"},
		} {
			expect(t, cfg, citation.Query{Cite: tc.cite, ClaimedName: tc.name, Quote: tc.quote}, tc.verdict, tc.part)
		}
	}
}

func TestTokens(t *testing.T) {
	s := newService(t, nil)
	expect(t, Config{BaseURL: s.URL}, citation.Query{Cite: "576 U.S. 644"}, citation.Match, "without a token")
	if s.seen() != "search" {
		t.Errorf("requests: %s", s.seen())
	}
	expect(t, Config{BaseURL: s.URL}, citation.Query{Cite: "576 U.S. 644", Quote: "The right to be seen"}, citation.Abstain, "COURTLISTENER_TOKEN")
	expect(t, Config{s.URL, "expired-key"}, citation.Query{Cite: "576 U.S. 644"}, citation.Match, "HTTP 401")
	expect(t, Config{s.URL, "expired-key"}, citation.Query{Cite: "576 U.S.Rep. 644", Token: goodToken + "\n"}, citation.Match, `"detail":"citation lookup"`)
	echo := newService(t, routes{"citation-lookup": reply(http.StatusOK,
		`[{"status":200,"clusters":[{"case_name":"`+goodToken+`","citations":[{"volume":1,"reporter":"U.S.","page":"1"}]}]}]`)})
	expect(t, Config{echo.URL, goodToken}, citation.Query{Cite: "1 U.S. 1"}, citation.Match, "[token]")
}

func TestThrottlingAndOutagesAbstain(t *testing.T) {
	down := reply(http.StatusServiceUnavailable, "<html>")
	for part, tc := range map[string]struct {
		overrides routes
		requests  string
	}{
		"at 2030-01-02T03:04:05Z": {routes{"citation-lookup": reply(429, `{"wait_util":"2030-01-02T03:04:05.5+00:00"}`)}, "citation-lookup"},
		"at 2031-01-02T03:04:05Z": {routes{"citation-lookup": reply(429, `{"wait_until":"2031-01-02T03:04:05Z"}`)}, "citation-lookup"},
		"too many citations":      {routes{"citation-lookup": reply(200, `[{"status":429}]`)}, "citation-lookup"},
		"in 30 s":                 {routes{"opinions": reply(429, "", "Retry-After", "30")}, "citation-lookup opinions"},
		"opinion 2: HTTP 503":     {routes{"opinions": down}, "citation-lookup opinions opinions"},
		"HTTP 503":                {routes{"citation-lookup": down, "search": down}, "citation-lookup search"},
		"JSON":                    {routes{"citation-lookup": reply(200, "null"), "search": reply(200, "<html>")}, "citation-lookup search"},
		"no list of results":      {routes{"citation-lookup": reply(200, "[{}]"), "search": reply(200, "{}")}, "citation-lookup search"},
		"broke off":               {routes{"citation-lookup": down, "search": reply(200, "{", "Content-Length", "9")}, "citation-lookup search"},
		"over 32 MiB":             {routes{"citation-lookup": down, "search": reply(200, strings.Repeat(" ", maxResponse+1))}, "citation-lookup search"},
		"first page":              {routes{"citation-lookup": down, "search": reply(200, `{"next":"x","results":[]}`)}, "citation-lookup search search"},
	} {
		s := newService(t, tc.overrides)
		expect(t, Config{s.URL, goodToken}, citation.Query{Cite: "576 U.S. 644", Quote: "The right to be seen"}, citation.Abstain, part)
		if s.seen() != tc.requests {
			t.Errorf("%s: requests %q, want %q", part, s.seen(), tc.requests)
		}
	}
}

func TestACaseCrowdedOffTheFirstPageIsFound(t *testing.T) {
	s := newService(t, routes{"search": func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("q") == "" {
			search(w, r)
		} else {
			send(w, object{"next": "more", "results": []object{{"caseName": "Citing v. Case"}}})
		}
	}})
	expect(t, Config{BaseURL: s.URL}, citation.Query{Cite: "576 U.S. 644"}, citation.Match, "Alpha")
}

func TestACitationOfAnotherFormIsSoughtAsWritten(t *testing.T) {
	s := newService(t, routes{"search": reply(http.StatusOK, `{"results":[{"caseName":"Iota v. Kappa","citation":["2015 Ohio 1234","2019 IL App (1st) 123456"]}]}`)})
	for _, cite := range []string{"2015-Ohio-1234", "2019 IL App (1st) 123456"} {
		expect(t, Config{BaseURL: s.URL}, citation.Query{Cite: cite}, citation.Match, "Iota")
	}
}

func TestCancellationEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := newService(t, routes{"search": func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}})
	if got := Resolve(ctx, Config{BaseURL: s.URL}, citation.Query{Cite: "576 U.S. 644"}); got.Verdict != citation.Abstain || got.Evidence.Reachable {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheOperatorsOriginIsContacted(t *testing.T) {
	other, home := newService(t, nil), newService(t, nil)
	cfg := Config{home.URL, goodToken}
	address := strings.TrimPrefix(home.URL, "http://")
	for _, base := range []string{other.URL, "https://" + address, address, home.URL + "@" + strings.TrimPrefix(other.URL, "http://")} {
		expect(t, cfg, citation.Query{Cite: "576 U.S. 644", Base: base}, citation.Abstain, "base refused")
	}
	expect(t, Config{}, citation.Query{Cite: "576 U.S. 644", Base: other.URL}, citation.Abstain, "COURTLISTENER_BASE_URL")
	if home.seen() != "" {
		t.Errorf("a refused base caused %s", home.seen())
	}
	home.linkBase = other.URL
	expect(t, cfg, citation.Query{Cite: "576 U.S. 644", Quote: "I would hold otherwise", Base: strings.ToUpper(home.URL) + "/x"}, citation.Match, `"found"`)
	away := reply(http.StatusTemporaryRedirect, "", "Location", other.URL+"/api/rest/v4/search/")
	loop := reply(http.StatusTemporaryRedirect, "", "Location", "/api/rest/v4/search/")
	redirecting := newService(t, routes{"citation-lookup": away, "search": loop})
	expect(t, Config{redirecting.URL, goodToken}, citation.Query{Cite: "576 U.S. 644"}, citation.Abstain, "another origin): too many redirects")
	if other.seen() != "" {
		t.Errorf("another origin got %s", other.seen())
	}
}

func TestConfigFromEnv(t *testing.T) {
	t.Setenv("COURTLISTENER_TOKEN", goodToken)
	t.Setenv("COURTLISTENER_BASE_URL", "")
	if got := ConfigFromEnv(); got != (Config{DefaultBaseURL, goodToken}) {
		t.Errorf("got %+v", got)
	}
	t.Setenv("COURTLISTENER_BASE_URL", newService(t, nil).URL+"/")
	expect(t, ConfigFromEnv(), citation.Query{Cite: "576 U.S. 644"}, citation.Match, "citation lookup")
}

func TestAnUnclosedMarkerHidesNoText(t *testing.T) {
	const passage = "a passage that is far too long to be a footnote mark"
	if got := textOf("<sup>1 " + passage + "<style>" + passage + "</style>"); strings.Count(got, passage) != 1 {
		t.Errorf("got %q", got)
	}
}
