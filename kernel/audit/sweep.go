package audit

// Sweep totals the verdicts on a range.
type Sweep struct {
	Commits     int `json:"commits"`
	Checkable   int `json:"checkable"`
	Abstained   int `json:"abstained"`
	Witnessed   int `json:"witnessed"`
	Unwitnessed int `json:"unwitnessed"`
	// DriftRate is Unwitnessed over Checkable, or zero.
	DriftRate       float64        `json:"drift_rate"`
	ByKind          map[Kind]Tally `json:"by_kind"`
	UnwitnessedSHAs []string       `json:"unwitnessed_shas"`
}

// Tally counts the verdicts on one kind of claim.
type Tally struct {
	Unwitnessed int `json:"unwitnessed"`
	Witnessed   int `json:"witnessed"`
	Abstain     int `json:"abstain"`
}

// Summarize totals results. Its map and its list are never nil.
func Summarize(results []Result) Sweep {
	sweep := Sweep{Commits: len(results), ByKind: map[Kind]Tally{}, UnwitnessedSHAs: []string{}}
	for _, result := range results {
		tally := sweep.ByKind[result.ClaimKind]
		switch result.Verdict {
		case OK:
			sweep.Witnessed++
			tally.Witnessed++
		case Unwitnessed:
			sweep.Unwitnessed++
			tally.Unwitnessed++
			sweep.UnwitnessedSHAs = append(sweep.UnwitnessedSHAs, result.SHA)
		case Abstain:
			sweep.Abstained++
			tally.Abstain++
		}
		sweep.ByKind[result.ClaimKind] = tally
	}
	if sweep.Checkable = sweep.Witnessed + sweep.Unwitnessed; sweep.Checkable > 0 {
		sweep.DriftRate = float64(sweep.Unwitnessed) / float64(sweep.Checkable)
	}
	return sweep
}
