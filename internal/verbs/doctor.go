package verbs

import (
	"context"

	"dosd/client"
	"dosd/internal/doctor"
)

// DoctorParams is the parameters of [Session.Doctor].
type DoctorParams struct {
	client.Origin
	Check bool `json:"check,omitempty" help:"Also look for faults in the lanes, stamps and registry."`
}

// Doctor reports on the workspace, its hosts, the daemon and the store.
func (s *Session) Doctor(ctx context.Context, p DoctorParams) (doctor.Report, error) {
	ws, config, err := Configured(p.Workspace)
	if err != nil {
		return doctor.Report{}, err
	}
	return doctor.Examine(ctx, doctor.Subject{Workspace: ws, Config: config, Evidence: s.history().Service, Daemon: &s.Running}, p.Check)
}
