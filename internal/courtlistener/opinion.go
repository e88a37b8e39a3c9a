package courtlistener

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// opinion returns the plain text of every rendering that the database has of an
// opinion. They come from different sources, so one may have what another garbles.
func (c *client) opinion(ctx context.Context, id int64) ([]string, error) {
	if id <= 0 {
		return nil, errors.New("the database gave no id for it")
	}
	var o struct {
		Plain         string `json:"plain_text"`
		WithCitations string `json:"html_with_citations"`
		Court         string `json:"html"`
		Lawbox        string `json:"html_lawbox"`
		Columbia      string `json:"html_columbia"`
		Anon          string `json:"html_anon_2020"`
		Harvard       string `json:"xml_harvard"`
	}
	if err := c.call(ctx, http.MethodGet, fmt.Sprintf("opinions/%d/", id), nil, &o); err != nil {
		return nil, err
	}
	texts := []string{o.Plain}
	for _, markup := range []string{o.WithCitations, o.Harvard, o.Court, o.Lawbox, o.Columbia, o.Anon} {
		texts = append(texts, textOf(markup))
	}
	if texts = slices.DeleteFunc(texts, func(t string) bool { return strings.TrimSpace(t) == "" }); len(texts) == 0 {
		return nil, errors.New("the database has no text for it")
	}
	return texts, nil
}

// textOf returns the words of an HTML or XML opinion, without page numbers and footnote marks.
func textOf(markup string) string {
	var text strings.Builder
	// held is the text of an open marker. It is dropped when the marker closes,
	// and kept if the marker proves too long to be one.
	var marker, held string
	for z := html.NewTokenizer(strings.NewReader(markup)); z.Next() != html.ErrorToken; {
		switch t := z.Token(); {
		case t.Type == html.TextToken && marker == "":
			text.WriteString(t.Data)
		case t.Type == html.TextToken:
			if held += t.Data; marker != "script" && marker != "style" && len(strings.TrimSpace(held)) > maxMarker {
				text.WriteString(held)
				marker, held = "", ""
			}
		case t.Type == html.EndTagToken && t.Data == marker:
			marker, held = "", ""
		case t.Type == html.StartTagToken && marker == "" && isMarker(t):
			marker = t.Data
		case !slices.Contains([]string{"a", "b", "i", "u", "em", "strong", "span", "small", "font"}, t.Data):
			text.WriteByte(' ')
		}
	}
	return text.String() + held
}

// maxMarker is the most bytes in a page number or a footnote mark.
const maxMarker = 24

func isMarker(t html.Token) bool {
	switch t.Data {
	case "sup", "page-number", "page_number", "footnotemark", "footnote_reference", "script", "style":
		return true
	}
	return slices.ContainsFunc(t.Attr, func(a html.Attribute) bool {
		return a.Key == "class" && (strings.Contains(a.Val, "star-pagination") || t.Data == "a" && strings.Contains(a.Val, "footnote"))
	})
}
