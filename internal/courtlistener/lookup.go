package courtlistener

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"dosd/kernel/citation"
)

// lookupEntry is the lookup route's answer for one citation in the text.
type lookupEntry struct {
	Citation   string
	Normalized []string `json:"normalized_citations"`
	Status     int
	Clusters   []lookupCluster
}

type lookupCluster struct {
	Name      string   `json:"case_name"`
	FullName  string   `json:"case_name_full"`
	Opinions  []string `json:"sub_opinions"`
	Citations []struct {
		Volume, Page numberOrText
		Reporter     string
	}
}

// numberOrText is a value that the API has sent as both.
type numberOrText string

func (n *numberOrText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(n))
	}
	*n = numberOrText(data)
	return nil
}

func (c *client) lookUp(ctx context.Context, cite string) ([]citation.Lookup, error) {
	var entries []lookupEntry
	if err := c.call(ctx, http.MethodPost, "citation-lookup/", url.Values{"text": {cite}}, &entries); err != nil {
		return nil, fmt.Errorf("citation lookup failed (%w)", err)
	}
	if entries == nil {
		return nil, errors.New("citation lookup failed (the reply is null)")
	}
	var lookups []citation.Lookup
	for _, entry := range entries {
		switch entry.Status {
		case http.StatusOK, http.StatusMultipleChoices, http.StatusBadRequest, http.StatusNotFound:
		case http.StatusTooManyRequests:
			return nil, fmt.Errorf("%w: too many citations in one request", errThrottled)
		default:
			return nil, fmt.Errorf("citation lookup failed (unknown status %d)", entry.Status)
		}
		lookup := citation.Lookup{Spellings: append([]string{cmp.Or(entry.Citation, cite)}, entry.Normalized...)}
		for _, found := range entry.Clusters {
			lookup.Clusters = append(lookup.Clusters, found.cluster())
		}
		lookups = append(lookups, lookup)
	}
	return lookups, nil
}

func (l lookupCluster) cluster() citation.Cluster {
	cluster := citation.Cluster{Name: cmp.Or(l.Name, l.FullName), FullName: l.FullName}
	for _, c := range l.Citations {
		cluster.Citations = append(cluster.Citations, fmt.Sprintf("%s %s %s", c.Volume, c.Reporter, c.Page))
	}
	for _, link := range l.Opinions {
		// Only the id is taken from a link; it is never followed. One without an id gives 0, which is never read.
		link, _, _ = strings.Cut(link, "?")
		id, _ := strconv.ParseInt(path.Base(link), 10, 64)
		cluster.Opinions = append(cluster.Opinions, id)
	}
	return cluster
}
