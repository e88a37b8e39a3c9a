// Package load drives dosd and etcd in the same way, so that their rates compare.
package load

import (
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Rate has each client take and give up its own lock, over and over for a
// while, and returns the operations per second. A cycle is two operations.
func Rate(clients int, span time.Duration, cycle func(client int) error) (float64, error) {
	var group errgroup.Group
	var cycles atomic.Int64
	start := time.Now()
	for client := range clients {
		group.Go(func() error {
			for time.Since(start) < span {
				if err := cycle(client); err != nil {
					return err
				}
				cycles.Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(2*cycles.Load()) / time.Since(start).Seconds(), err
}
