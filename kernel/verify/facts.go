package verify

// Commit is a commit as the history knows it.
type Commit struct {
	ID      string
	Subject string
	// Notes is [Digest.Notes].
	Notes string
	// Reverts says that the commit undoes an ancestor of HEAD.
	Reverts bool
	// RevertedBy is the id of the revert that undoes this commit and still stands, if any.
	RevertedBy string
}

// History is a repository as seen from one HEAD. A verdict asks for the costly facts only when it needs them.
type History interface {
	// Search returns, newest first, the ancestors of HEAD that have every key of some probe. It may return more.
	Search(probes [][]Key) []Commit
	// SearchUnmerged is Search over the commits that are not ancestors of HEAD.
	SearchUnmerged(probes [][]Key) ([]Commit, error)
	// BranchOf names a branch that holds a commit from SearchUnmerged, or returns "".
	BranchOf(id string) string
	// Ancestor returns the one ancestor of HEAD whose id starts with hash.
	Ancestor(hash string) (Commit, bool)
	// Changed returns the paths that a commit changed against its first parent.
	Changed(id string) ([]string, error)
	// Abbreviate returns a short form of id that no other commit shares.
	Abbreviate(id string) string
}

// Plans gives the documents that match the workspace's plans_glob.
type Plans interface {
	Files() []string
	Docs() []PlanDoc
}

// Facts is everything that a verdict may rest on.
type Facts struct {
	Stamp    Stamp
	History  History
	Plans    Plans
	Registry []Row
	Soaks    []Soak
	Shallow  bool
}
