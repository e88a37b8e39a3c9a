package doctor

import (
	"dosd/kernel"
	"dosd/liveness"
	"dosd/resume"
)

// exitCodes lists each verb's exit codes by verdict. Any verb exits 2 on an error.
func exitCodes() map[string]map[string]int {
	runs := codesOf(liveness.Advancing, liveness.Idle, liveness.Ended, liveness.Spinning, liveness.Stalled)
	return map[string]map[string]int{
		"verify":       {"shipped": 0, "not_shipped": 1},
		"commit-audit": {"clean": 0, "unwitnessed": 1},
		"arbitrate":    {string(kernel.Acquire): 0, string(kernel.Refuse): 1},
		"liveness":     runs,
		"status":       runs,
		"resume":       codesOf(resume.Resumable, resume.Complete, resume.Diverged, resume.Unresumable),
		"scope-gate":   codesOf(kernel.InScope, kernel.ScopeCreep, kernel.WrongTarget),
	}
}

func codesOf[V interface {
	~string
	ExitCode() int
}](verdicts ...V) map[string]int {
	codes := map[string]int{}
	for _, verdict := range verdicts {
		codes[string(verdict)] = verdict.ExitCode()
	}
	return codes
}
