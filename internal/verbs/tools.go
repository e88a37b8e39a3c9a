package verbs

// Tier is what an MCP tool may do.
type Tier int

// The tiers.
const (
	// Read changes nothing.
	Read Tier = iota
	// Record changes only dosd's own records.
	Record
	// Execute runs commands or rewrites files, so the host must ask each time.
	Execute
)

// Tool is a verb's name in MCP and on the command line.
type Tool struct {
	Name, Command string
	Tier          Tier
}

// The MCP tools.
var (
	VerifyTool        = Tool{"dos_verify", "verify", Read}
	AuditTool         = Tool{"dos_commit_audit", "commit-audit", Read}
	ArbitrateTool     = Tool{"dos_arbitrate", "arbitrate", Read}
	RefuseReasonsTool = Tool{"dos_refuse_reasons", "refuse-reasons", Read}
	CheckReasonTool   = Tool{"dos_check_reason", "check-reason", Read}
	StatusTool        = Tool{"dos_status", "status", Read}
	RecallTool        = Tool{"dos_recall", "memory recall", Read}
	CitationTool      = Tool{"dos_citation_resolve", "cite", Read}
	DoctorTool        = Tool{"dos_doctor", "doctor", Read}
	AcquireTool       = Tool{"dos_acquire", "lease acquire", Record}
	ReleaseTool       = Tool{"dos_release", "lease release", Record}
	DeclareTool       = Tool{"dos_declare", "run start", Record}
	StepTool          = Tool{"dos_step", "run step", Record}
	ResumeTool        = Tool{"dos_resume", "resume", Record}
)

// The lab's tools.
var (
	DiffTool     = Tool{"dos_diff", "lab diff", Read}
	LineageTool  = Tool{"dos_lineage", "lab lineage", Read}
	SearchTool   = Tool{"dos_search_failures", "lab search", Read}
	SnapshotTool = Tool{"dos_snapshot", "lab snapshot", Record}
	ForkTool     = Tool{"dos_fork", "lab fork", Record}
	DiagnoseTool = Tool{"dos_diagnose", "lab diagnose", Record}
	DecideTool   = Tool{"dos_record_decision", "lab decide", Record}
	ExecTool     = Tool{"dos_exec", "lab exec", Execute}
	ReplayTool   = Tool{"dos_replay", "lab replay", Execute}
	RestoreTool  = Tool{"dos_restore", "lab restore", Execute}
	MergeTool    = Tool{"dos_merge", "lab merge", Execute}
	DiscardTool  = Tool{"dos_discard", "lab discard", Execute}
)

// Preapproved names the tools that `dos init` lets hosts run without asking: all but the [Execute] tier.
func Preapproved() (names []string) {
	for _, tool := range []Tool{
		VerifyTool, AuditTool, ArbitrateTool, RefuseReasonsTool, CheckReasonTool, StatusTool, RecallTool, CitationTool, DoctorTool,
		AcquireTool, ReleaseTool, DeclareTool, StepTool, ResumeTool,
		DiffTool, LineageTool, SearchTool, SnapshotTool, ForkTool, DiagnoseTool, DecideTool,
	} {
		names = append(names, tool.Name)
	}
	return names
}
