package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

// SyncAll puts everything beneath a directory on disk, along with the rest of its file system.
func SyncAll(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}
