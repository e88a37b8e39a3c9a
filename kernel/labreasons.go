package kernel

// The tokens that the lab's refusals carry, besides [LeaseHeld].
const (
	LabConflict       = "LAB_MERGE_CONFLICT"
	LabCheckFailed    = "LAB_CHECK_FAILED"
	LabNoEvidence     = "LAB_EVIDENCE_MISSING"
	LabStaleEvidence  = "LAB_EVIDENCE_STALE"
	LabTargetMoved    = "LAB_TARGET_MOVED"
	LabInTheWay       = "LAB_FILE_IN_THE_WAY"
	LabNothingToMerge = "LAB_NOTHING_TO_MERGE"
	LabProbePasses    = "LAB_PROBE_PASSES"
)
