package courtlistener

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const goodToken = "0123456789abcdef"

type object = map[string]any

// reported is a case in the loopback service. The cases and their text are made up.
type reported struct {
	name     string
	volume   int
	page     string
	opinions []int
}

var (
	cases = []reported{
		{"Alpha v. Beta", 576, "644", []int{1, 2}},
		{"Gamma v. Delta", 1, "10", []int{3}},
		{"Epsilon v. Zeta", 1, "10", []int{4}},
		{"Eta v. Theta", 2, "20", []int{5}},
	}
	opinions = map[string]object{
		"1": {"plain_text": "", "html_with_citations": `<p>The right to be heard<sup>4</sup> is <span class="star-pagination"><b>*645</b></span> <i>funda</i>mental &amp; old.</p><p>Affirmed.</p>`},
		"2": {"html": nil, "xml_harvard": `<?xml version="1.0"?><opinion><p>I would hold<footnotemark>1</footnotemark> <page-number>*700</page-number>otherwise today.</p></opinion>`},
		"3": {"plain_text": "Certiorari is denied."},
		"4": {"html_lawbox": "<p>The motion to dismiss is granted.</p>"},
		"5": {"plain_text": " "},
	}
)

func (r reported) cite() string { return fmt.Sprintf("%d U.S. %s", r.volume, r.page) }

// service is a loopback CourtListener in the shape of the API's documentation and serializers.
type service struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
	// linkBase is where its links to opinions point.
	linkBase string
}

// newService starts one. An override replaces the route whose name is its key.
func newService(t *testing.T, overrides map[string]http.HandlerFunc) *service {
	s := &service{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/rest/v4/citation-lookup/", signedIn(s.lookup))
	mux.HandleFunc("GET /api/rest/v4/search/", search)
	mux.HandleFunc("GET /api/rest/v4/opinions/{id}/", signedIn(func(w http.ResponseWriter, r *http.Request) {
		send(w, opinions[r.PathValue("id")])
	}))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/rest/v4/"), "/")
		s.mu.Lock()
		s.requests = append(s.requests, route)
		s.mu.Unlock()
		if auth := r.Header.Get("Authorization"); auth != "" && auth != "Token "+goodToken {
			http.Error(w, `{"detail":"Invalid token."}`, http.StatusUnauthorized)
		} else if override := overrides[route]; override != nil {
			override(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *service) seen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.requests, " ")
}

func signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			http.Error(w, `{"detail":"Authentication credentials were not provided."}`, http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func (s *service) lookup(w http.ResponseWriter, r *http.Request) {
	entries := []object{}
	words := strings.Fields(r.PostFormValue("text"))
	if at := slices.IndexFunc(words, func(w string) bool { return w == "U.S." || w == "US" || w == "U.S.Rep." }); at > 0 {
		normal := words[at-1] + " U.S. " + strings.Trim(words[at+1], ",")
		clusters := []object{}
		for _, c := range cases {
			if c.cite() != normal {
				continue
			}
			var links []string
			for _, id := range c.opinions {
				links = append(links, s.linkBase+"/api/rest/v4/opinions/"+strconv.Itoa(id)+"/")
			}
			var volume any = c.volume
			if c.volume == 1 {
				volume = "1"
			}
			clusters = append(clusters, object{"case_name": c.name, "sub_opinions": links, "citations": []object{{"volume": volume, "reporter": "U.S.", "page": c.page, "type": 1}}})
		}
		entries = append(entries, object{
			"citation": strings.Join(words[at-1:at+2], " "), "normalized_citations": []string{normal},
			"status": []int{404, 200, 300}[len(clusters)], "error_message": "", "clusters": clusters,
		})
	}
	send(w, entries)
}

// search always includes a case that only cites the one sought.
func search(w http.ResponseWriter, r *http.Request) {
	results := []object{{"caseName": "Citing v. Case", "citation": []string{"9 F.3d 9"}}}
	for _, c := range cases {
		if r.FormValue("type") == "o" && r.FormValue("q")+r.FormValue("citation") == `"`+c.cite()+`"` {
			results = append(results, object{"caseName": c.name, "citation": []string{c.cite()}, "sibling_ids": c.opinions, "opinions": []object{{"id": c.opinions[0]}}})
		}
	}
	send(w, object{"count": len(results), "next": nil, "results": results})
}

func send(w http.ResponseWriter, body any) { _ = json.NewEncoder(w).Encode(body) }

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}
