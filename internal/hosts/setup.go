package hosts

// Setup says how a host is wired into a project.
type Setup struct {
	// HooksFile is relative to the project's root, and empty for a host that runs no hooks.
	HooksFile string
}
