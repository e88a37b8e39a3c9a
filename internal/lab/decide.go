package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dosd/client"
	"dosd/kernel/lab"
)

// DecideParams is the parameters of [Service.Decide].
type DecideParams struct {
	client.Origin
	Title        string   `json:"title" arg:"TITLE" required:"true" help:"What was decided."`
	Evidence     []string `json:"evidence" required:"true" help:"Ids or names of the execs, forks and snapshots that it rests on."`
	Alternatives []string `json:"alternatives,omitempty" flag:"alternative" help:"What was rejected."`
	Rationale    string   `json:"rationale,omitempty" help:"Why; kept as a claim."`
}

// Decided is the result of [Service.Decide].
type Decided struct {
	ID string `json:"id"`
	lab.Decision
	Interpretation string `json:"interpretation"`
}

// Decide records a decision, if all that it cites exists.
func (s Service) Decide(ctx context.Context, p DecideParams) (result Decided, err error) {
	if strings.TrimSpace(p.Title) == "" || len(p.Evidence) == 0 {
		return result, errors.New("a decision needs a title, and at least one record as evidence")
	}
	err = errors.Join(lab.CheckTexts("title", p.Title), lab.CheckTexts("rationale", p.Rationale),
		lab.CheckTexts("alternative", p.Alternatives...), lab.CheckTexts("evidence", p.Evidence...))
	if err != nil {
		return result, err
	}
	at, err := s.find(ctx, p.Origin)
	if err != nil {
		return result, err
	}
	result.Claim = lab.DecisionClaim{Title: p.Title, Rationale: p.Rationale, Alternatives: p.Alternatives}
	for _, ref := range p.Evidence {
		cited, err := at.lookUp(ctx, ref, "")
		if err != nil {
			return result, fmt.Errorf("the decision was not recorded: %w", err)
		} else if cited.Decision != nil {
			return result, fmt.Errorf("%s is a decision, which is a claim and not evidence", cited.ID)
		}
		result.Evidence = append(result.Evidence, lab.Cited{ID: cited.ID, Summary: cited.Summary()})
	}
	stored, err := at.putOne(ctx, &lab.Record{Checkout: at.here.checkout(), Decision: &result.Decision})
	if err != nil {
		return result, err
	}
	result.ID, result.Interpretation = stored.ID, "Recorded. The evidence is what dos saw; the rest is your claim."
	return result, nil
}
