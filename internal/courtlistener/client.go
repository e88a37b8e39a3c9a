package courtlistener

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"dosd/kernel/citation"
)

const (
	requestTimeout = 25 * time.Second
	maxRedirects   = 3
	// maxResponse leaves room for a long opinion, which comes in several renderings at once.
	maxResponse = 32 << 20
)

var (
	errThrottled    = errors.New("throttled by CourtListener")
	errUnauthorized = errors.New("set COURTLISTENER_TOKEN to a valid API token")
)

// client makes the requests of one Resolve.
type client struct {
	api   *url.URL
	token string
	http  http.Client
}

func newClient(cfg Config, q citation.Query) (*client, error) {
	base, err := url.Parse(cfg.BaseURL)
	if err != nil || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("COURTLISTENER_BASE_URL is not an http or https URL")
	}
	home := origin(base)
	if asked := strings.TrimSpace(q.Base); asked != "" {
		if u, err := url.Parse(asked); err != nil || origin(u) != home {
			return nil, fmt.Errorf("base refused: requests go only to %s, which the operator sets with COURTLISTENER_BASE_URL; leave base empty", home)
		}
	}
	return &client{
		api:   base.JoinPath("api/rest/v4"),
		token: cmp.Or(strings.TrimSpace(q.Token), strings.TrimSpace(cfg.Token)),
		http: http.Client{Timeout: requestTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if origin(next.URL) != home {
				return errors.New("refused a redirect to another origin")
			}
			if len(via) > maxRedirects {
				return errors.New("too many redirects")
			}
			return nil
		}},
	}, nil
}

func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// call sends params to an endpoint, as a form if the method is POST, and decodes the JSON reply.
func (c *client) call(ctx context.Context, method, endpoint string, params url.Values, reply any) error {
	target, form := c.api.JoinPath(endpoint), ""
	if method == http.MethodPost {
		form = params.Encode()
	} else {
		target.RawQuery = params.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), strings.NewReader(form))
	if err != nil {
		return withoutURL(err)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "dosd")
	if form != "" {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Token "+c.token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse+1))
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%w; try again %s", errThrottled, retryTime(resp.Header, body))
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("HTTP %d; %w", status, errUnauthorized)
	case status != http.StatusOK:
		return fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	case err != nil:
		return fmt.Errorf("the reply broke off: %w", err)
	case len(body) > maxResponse:
		return fmt.Errorf("the reply is over %d MiB", maxResponse>>20)
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("the reply is not the API's JSON: %w", err)
	}
	return nil
}

// withoutURL drops the URL from an error: after a redirect, the server chose it.
func withoutURL(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}

// retryTime says when a throttled request may be repeated. It repeats only
// values that parse, since the text goes to a model.
func retryTime(header http.Header, body []byte) string {
	var reply struct {
		WaitUntil time.Time `json:"wait_until"`
		WaitUtil  time.Time `json:"wait_util"` // so spelled in the API's documentation
	}
	_ = json.Unmarshal(body, &reply) // general throttling has neither field
	date, _ := http.ParseTime(header.Get("Retry-After"))
	if until := cmp.Or(reply.WaitUntil, reply.WaitUtil, date); !until.IsZero() {
		return "at " + until.Format(time.RFC3339)
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return fmt.Sprintf("in %d s", seconds)
	}
	return "later"
}
