package client

import (
	"dosd/kernel/audit"
	"dosd/kernel/verify"
)

// The verdicts on git history. The daemon only keeps their indexes warm: dos
// and dos-mcp give the same answers without one.
var (
	Verify = Method[VerifyParams, verify.Result]{Name: "verify", Repeatable: true}
	Audit  = Method[AuditParams, []audit.Result]{Name: "audit", Repeatable: true}
)

// VerifyParams is the parameters of [Verify].
type VerifyParams struct {
	Plan  string `json:"plan" arg:"PLAN" required:"true" help:"The plan, such as CART."`
	Phase string `json:"phase" arg:"PHASE" required:"true" help:"The phase, such as CART3."`
	Origin
}

// AuditParams is the parameters of [Audit].
type AuditParams struct {
	// Ref is one commit, or a range if it holds "..".
	Ref    string `json:"ref,omitempty" arg:"REF" help:"The commit; default HEAD."`
	DocsOK bool   `json:"docs_ok,omitempty" only:"cli" help:"Let any changed file witness a claim about code."`
	Origin
}
