package hooks_test

import (
	"slices"
	"testing"
)

var (
	destroying = []string{
		"git stash", "git stash -u", "git reset --hard", "git clean -fdx", "git checkout .", "git checkout side", "git checkout -f main",
		"git switch -c topic", "git restore " + pay, "cd src && git -C api checkout -- pay.go",
	}
	taking = []string{"git add -A", "git add .", "git commit -am x", "git add src", "git commit -m x " + pay}
)

func TestTheGitGuardProtectsAnothersWork(t *testing.T) {
	s := newScene(t)
	s.Repo.Git("branch", "side")
	holder, other := s.start(codex), s.start(claude)
	holder.write(pay, "one\n")
	holder.write("new.txt", "one\n")
	for _, command := range slices.Concat(destroying, taking) {
		holder.askShell(command).allowed() // nobody else has work here
		other.askShell(command).denied(holder.runID(), "since", "Instead")
	}
	other.write(page, "mine\n")
	other.askShell("git add -A").denied("Instead: `git add -- " + page + "`")
	for _, command := range []string{
		"git status", "git stash list", "git checkout main", "git switch -q main", "git stash push -- " + page + " && git stash pop",
		"git add -- " + page, "git commit -m Mine", "git reset", "git clean -n",
	} {
		other.shell(command)
	}
	s.wantFile(pay, "one\n")

	holder.shell("git add " + pay)
	other.askShell("git commit -m Theirs").denied(pay)
}

func TestAnIdleRunsWorkMayBeCommittedButNotDestroyed(t *testing.T) {
	s := newScene(t, instantHandover)
	holder, other := s.start(claude), s.start(gemini)
	holder.write(pay, "one\n")
	holder.stops("")
	other.askShell("git stash").denied(pay)
	other.shell("git commit -qam All")
	s.awaitHeld()
}

func TestThePersonsOwnEditsGuardNothing(t *testing.T) {
	s := newScene(t)
	s.Repo.Write(pay, "the person's\n")
	s.start(codex).commit(page, "committed\n")
	s.start(claude).shell("git stash")
}

func TestThePreCommitGuardStopsAgentsAndWarnsPeople(t *testing.T) {
	s := newScene(t)
	s.Repo.Write(".git/hooks/pre-commit", "#!/bin/sh\necho the old hook ran >&2\n")
	s.Run(s.Command("chmod", "+x", ".git/hooks/pre-commit"))
	s.Dos(0, "init", "--hooks", "git")
	holder, other := s.start(claude), s.start(codex)
	holder.write(pay, "one\n")

	if result := other.try(`eval "$NOTHING git commit -am Unseen"`); result.Exit == 0 {
		t.Errorf("another agent committed it: %+v", result)
	}
	hookless := s.Run(s.Command("dos", "run", "exec", "--goal", "Tidy", "--", "git", "commit", "-am", "Hookless"))
	if s.wantText(hookless.Stderr, pay, holder.runID()); hookless.Exit == 0 {
		t.Error("a run without hooks committed it")
	}
	person := s.Run(s.Command("git", "commit", "-am", "By the person"))
	if s.wantText(person.Stderr, pay, "the old hook ran"); person.Exit != 0 {
		t.Errorf("the person was refused: %+v", person)
	}
	holder.commit(pay, "two\n")
}
