package durable

import "syscall"

// SyncAll asks for everything to be put on disk: macOS cannot sync one file system alone.
func SyncAll(string) error { return syscall.Sync() }
