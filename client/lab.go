package client

import (
	"time"

	"dosd/kernel/lab"
)

// The lab's methods. They keep its records; the files and commands are the caller's to handle.
var (
	// LabPut stores records, all or none, and returns them with their ids.
	LabPut = Method[LabPutParams, LabRecords]{Name: "lab.put"}
	// LabFind returns the record that an id or a name stands for, or none.
	LabFind = Method[LabFindParams, LabRecords]{Name: "lab.find", Repeatable: true}
	// LabChecks returns each command's latest result on a tree, the newest last.
	LabChecks = Method[LabTreeParams, []lab.Check]{Name: "lab.checks", Repeatable: true}
	// LabLineage draws the latest records, or one record and those beneath it.
	LabLineage = Method[LabFindParams, lab.Lineage]{Name: "lab.lineage", Repeatable: true}
	// LabSearch ranks the failures that hold any of a query's words.
	LabSearch = Method[LabSearchParams, []lab.Hit]{Name: "lab.search", Repeatable: true}
	// LabStock says which forks exist, and which of some trees no record needs.
	LabStock = Method[LabStockParams, LabStocked]{Name: "lab.stock", Repeatable: true}
	// HoldFiles leases files that the calling process is about to rewrite, if a hook would let its agent write them.
	HoldFiles = Method[HoldParams, Held]{Name: "lease.files"}
)

// LabKeyLength is the length of a lab's key.
const LabKeyLength = 16

// LabKey names one repository's lab.
type LabKey struct {
	Lab string `json:"lab"`
}

// LabPutParams is the parameters of [LabPut].
type LabPutParams struct {
	LabKey
	Record *lab.Record `json:"record"`
	// Children are stored beneath Record.
	Children []*lab.Record `json:"children,omitempty"`
}

// LabRecords is some records.
type LabRecords struct {
	Records []*lab.Record `json:"records"`
	// Status is where the hypothesis now stands, if a record was put in a fork.
	Status lab.Status `json:"status,omitempty"`
}

// LabFindParams is the parameters of [LabFind] and [LabLineage].
type LabFindParams struct {
	LabKey
	// Ref is an id, or a label or a fork's name, which stands for its latest bearer.
	Ref string `json:"ref,omitempty"`
	// Kind, if set, is the only kind that Ref may name.
	Kind lab.Kind `json:"kind,omitempty"`
	// Limit bounds the records drawn.
	Limit int `json:"limit,omitempty"`
}

// LabTreeParams is the parameters of [LabChecks].
type LabTreeParams struct {
	LabKey
	Tree string `json:"tree"`
}

// LabSearchParams is the parameters of [LabSearch].
type LabSearchParams struct {
	LabKey
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty"`
}

// LabStockParams is the parameters of [LabStock].
type LabStockParams struct {
	LabKey
	Trees []string `json:"trees,omitempty"`
}

// LabStocked is the result of [LabStock].
type LabStocked struct {
	// Forks are those not discarded. One last active before Cutoff has outlived the retention.
	Forks  []*lab.Record `json:"forks"`
	Cutoff time.Time     `json:"cutoff"`
	Unused []string      `json:"unused,omitempty"`
}

// HoldParams is the parameters of [HoldFiles].
type HoldParams struct {
	Origin
	Identity
	// Paths are clean, and relative to the checkout's root.
	Paths []string `json:"paths"`
}

// Held is the result of [HoldFiles]: leases that end with the calling process at the latest, or a refusal.
type Held struct {
	Owner    string   `json:"owner,omitempty"`
	LeaseIDs []string `json:"lease_ids,omitempty"`
	lab.Refusal
}
