package courtlistener

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"dosd/kernel/citation"
)

// maxParallel bounds the searches for one query's parallel citations.
const maxParallel = 4

type searchPage struct {
	Next    string
	Results []struct {
		CaseName     string
		CaseNameFull string
		Citation     []string
		Opinions     []struct{ ID int64 }
		// Siblings is every opinion of the case; Opinions is only those that matched.
		Siblings []int64 `json:"sibling_ids"`
	}
}

func (c *client) search(ctx context.Context, text string) ([]citation.Lookup, error) {
	cites := citation.Cites(text)
	if len(cites) == 0 { // perhaps a form such as 2015-Ohio-1234
		cites = []string{strings.TrimSpace(strings.ReplaceAll(text, `"`, ""))}
	}
	if len(cites) > maxParallel {
		return nil, fmt.Errorf("%d citations were given; check one case at a time", len(cites))
	}
	var lookups []citation.Lookup
	for _, cite := range cites {
		lookup, err := c.searchFor(ctx, cite)
		if err != nil {
			return nil, err
		}
		lookups = append(lookups, lookup)
	}
	return lookups, nil
}

// searchFor seeks the citation as a phrase. The cases that cite a well-known one
// can fill the page, so it then asks for the citation field alone. A miss counts
// only when there was no further page.
func (c *client) searchFor(ctx context.Context, cite string) (citation.Lookup, error) {
	for _, field := range []string{"q", "citation"} {
		var page searchPage
		if err := c.call(ctx, http.MethodGet, "search/", url.Values{field: {`"` + cite + `"`}, "type": {"o"}}, &page); err != nil {
			return citation.Lookup{}, err
		}
		if page.Results == nil {
			return citation.Lookup{}, errors.New("the reply has no list of results")
		}
		if lookup := page.lookup(cite); page.Next == "" || len(lookup.Listing()) > 0 {
			return lookup, nil
		}
	}
	return citation.Lookup{}, fmt.Errorf("%s is not on the first page of results; %w for an exact lookup", cite, errUnauthorized)
}

func (p searchPage) lookup(cite string) citation.Lookup {
	lookup := citation.Lookup{Spellings: []string{cite}}
	for _, r := range p.Results {
		cluster := citation.Cluster{Name: cmp.Or(r.CaseName, r.CaseNameFull), FullName: r.CaseNameFull, Citations: r.Citation, Opinions: r.Siblings}
		if len(r.Siblings) == 0 {
			for _, opinion := range r.Opinions {
				cluster.Opinions = append(cluster.Opinions, opinion.ID)
			}
		}
		lookup.Clusters = append(lookup.Clusters, cluster)
	}
	return lookup
}
