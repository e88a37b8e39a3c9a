package store

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"go.etcd.io/bbolt"

	"dosd/internal/durable"
)

// Backup writes a consistent copy of the store to a new file, and returns its size.
func (s *Store) Backup(path string) (size int64, err error) {
	if _, err := os.Lstat(path); err == nil {
		return 0, fmt.Errorf("%s already exists", path)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return 0, err
	}
	defer file.Cleanup() //nolint:errcheck // after a rename there is nothing to clean up
	if err := s.Flush(); err != nil {
		return 0, err
	}
	err = s.view(func(tx *bbolt.Tx) (err error) {
		size, err = tx.WriteTo(file)
		return err
	})
	if err != nil {
		return 0, err
	}
	if err := s.outdateCopies(); err != nil {
		return 0, err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return 0, err
	}
	return size, durable.SyncParent(path)
}
