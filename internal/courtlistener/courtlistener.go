// Package courtlistener checks citations against CourtListener's REST API, version 4.
//
// It talks to one origin, which the operator chooses. Nothing in a query or in
// a response can send a request, or the token, anywhere else.
package courtlistener

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"dosd/kernel/citation"
)

const (
	// DefaultBaseURL is the public service.
	DefaultBaseURL = "https://www.courtlistener.com"
	// MaxDuration is the longest that a [Resolve] takes, over all its requests.
	MaxDuration = 50 * time.Second
	// maxOpinions bounds what one quotation costs of the account's quota.
	maxOpinions = 12
)

// Config is the operator's settings. It must never come from an agent.
type Config struct {
	BaseURL string
	Token   string
}

// ConfigFromEnv reads COURTLISTENER_BASE_URL and COURTLISTENER_TOKEN.
func ConfigFromEnv() Config {
	return Config{
		BaseURL: cmp.Or(strings.TrimSpace(os.Getenv("COURTLISTENER_BASE_URL")), DefaultBaseURL),
		Token:   os.Getenv("COURTLISTENER_TOKEN"),
	}
}

// Resolve checks a citation, its name and its quotation. Whatever goes wrong is
// an ABSTAIN that names the cause. q.Token is used in place of the operator's;
// q.Base may only repeat the operator's origin.
func Resolve(ctx context.Context, cfg Config, q citation.Query) citation.Result {
	ctx, cancel := context.WithTimeoutCause(ctx, MaxDuration, fmt.Errorf("no answer within %v", MaxDuration))
	defer cancel()
	facts, err := gather(ctx, cfg, q)
	if err != nil {
		facts = citation.Facts{Failure: err.Error()}
	}
	return redacted(citation.Judge(q, facts), cfg.Token, q.Token)
}

func gather(ctx context.Context, cfg Config, q citation.Query) (citation.Facts, error) {
	if problem := q.Problem(); problem != "" {
		return citation.Facts{}, errors.New(problem)
	}
	c, err := newClient(cfg, q)
	if err != nil {
		return citation.Facts{}, err
	}
	facts, err := c.find(ctx, q.Cite)
	if quote := citation.ParseQuote(q.Quote); err == nil && quote.Checkable() {
		cases, _ := citation.Candidates(q, facts.Lookups)
		facts.QuoteFoundIn, facts.Unread = c.seek(ctx, quote, cases)
	}
	return facts, err
}

// find prefers the lookup route, which needs a token, and otherwise searches.
func (c *client) find(ctx context.Context, cite string) (citation.Facts, error) {
	detail := "search, without a token"
	if c.token != "" {
		lookups, err := c.lookUp(ctx, cite)
		if err == nil || errors.Is(err, errThrottled) || ctx.Err() != nil {
			return citation.Facts{Detail: "citation lookup", Lookups: lookups}, err
		}
		if errors.Is(err, errUnauthorized) {
			c.token = "" // a bad token would fail a search that needs none
		}
		detail = "search, after the " + err.Error()
	}
	lookups, err := c.search(ctx, cite)
	if err != nil {
		err = fmt.Errorf("%s: %w", detail, err)
	}
	return citation.Facts{Detail: detail, Lookups: lookups}, err
}

// seek reads the cases' opinions until one holds the quotation. Failing that,
// it says why any of them went unread.
func (c *client) seek(ctx context.Context, quote citation.Quote, cases []citation.Cluster) (foundIn *string, unread string) {
	fetched := 0
	for _, cluster := range cases {
		if len(cluster.Opinions) == 0 {
			unread = "the database lists no opinion for the case"
		}
		for _, id := range cluster.Opinions {
			if fetched++; fetched > maxOpinions {
				return nil, fmt.Sprintf("it is not in the first %d opinions, and no more are read", maxOpinions)
			}
			texts, err := c.opinion(ctx, id)
			if slices.ContainsFunc(texts, quote.In) {
				return &cluster.Name, ""
			}
			if err != nil {
				unread = fmt.Sprintf("opinion %d: %v", id, err)
			}
			if errors.Is(err, errThrottled) || errors.Is(err, errUnauthorized) {
				return nil, unread
			}
		}
	}
	return nil, unread
}

// redacted removes the tokens from every string that a server or a caller could have put them in.
func redacted(r citation.Result, tokens ...string) citation.Result {
	e := &r.Evidence
	fields := []*string{&r.Reason, &r.MatchedName, &e.Cite, &e.ClaimedName, &e.Quote, &e.Detail}
	for i := range e.Clusters {
		cluster := &e.Clusters[i]
		fields = append(fields, &cluster.Name, &cluster.FullName)
		for k := range cluster.Citations {
			fields = append(fields, &cluster.Citations[k])
		}
	}
	for _, token := range tokens {
		if token = strings.TrimSpace(token); token != "" {
			for _, field := range fields {
				*field = strings.ReplaceAll(*field, token, "[token]")
			}
		}
	}
	return r
}
