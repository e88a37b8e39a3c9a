package ledger

// Turn is what hooks have seen of a run's current turn.
type Turn struct {
	// Over is true from a stop until the next prompt or call.
	Over bool `json:"over,omitempty"`
}
