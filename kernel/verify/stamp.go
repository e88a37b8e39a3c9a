package verify

// Stamp is the [stamp] table of dos.toml: how a commit subject says that a phase shipped.
type Stamp struct {
	Style                  string   `json:"style" toml:"style"`
	SubjectDirs            []string `json:"subject_dirs" toml:"subject_dirs"`
	SummaryBundlePrefixes  []string `json:"summary_bundle_prefixes" toml:"summary_bundle_prefixes"`
	BookkeepingPrefixes    []string `json:"bookkeeping_prefixes" toml:"bookkeeping_prefixes"`
	ProgressMarkers        []string `json:"progress_markers" toml:"progress_markers"`
	TrailerStamp           bool     `json:"trailer_stamp" toml:"trailer_stamp"`
	SubPhaseParentFallback bool     `json:"sub_phase_parent_fallback" toml:"sub_phase_parent_fallback"`
	// The last three change no verdict; they are only echoed.
	CodeDirs          []string `json:"code_dirs" toml:"code_dirs"`
	InfraBasenames    []string `json:"infra_basenames" toml:"infra_basenames"`
	InfraDocBasenames []string `json:"infra_doc_basenames" toml:"infra_doc_basenames"`
}
