package hook

import (
	"path"
	"slices"

	"dosd/kernel/claim"
	"dosd/ledger"
)

// AfterEdit returns the checks once a file has been edited.
func AfterEdit(checks ledger.Checks, file string) ledger.Checks {
	if claim.IsCode(file) {
		checks.EditedAfter, checks.Obscured = file, false
	}
	return checks
}

// AfterCommand returns the checks once a command line has run.
func AfterCommand(checks ledger.Checks, call Call, effects Effects) ledger.Checks {
	for i, command := range effects.Commands {
		outcome := claim.Unseen
		switch isLast := i == len(effects.Commands)-1; {
		case call.Detached || !command.Decisive:
		case call.Outcome == Succeeded:
			outcome = claim.Succeeded
		case call.Outcome == Failed && isLast: // otherwise a later command may be the one that failed
			outcome = claim.Failed
		}
		switch claim.Purpose(command.Argv) {
		case claim.Tests:
			checks = ledger.Checks{LastTest: string(outcome), TestProgram: path.Base(command.Argv[0]), LastPush: checks.LastPush}
		case claim.Pushes:
			checks.LastPush = string(outcome)
		case claim.Unknown:
			checks.Obscured = true
		}
	}
	checks.Obscured = checks.Obscured || effects.Opaque
	return checks
}

// MayCommit reports whether a command line could make a commit.
func (e Effects) MayCommit() bool {
	return e.Opaque || slices.ContainsFunc(e.Commands, func(command Command) bool {
		aim := claim.Purpose(command.Argv)
		return aim == claim.Commits || aim == claim.Unknown
	})
}

// Runs reports whether a command line runs a program.
func (e Effects) Runs(program string) bool {
	return slices.ContainsFunc(e.Commands, func(command Command) bool {
		return len(command.Argv) > 0 && path.Base(command.Argv[0]) == program
	})
}
