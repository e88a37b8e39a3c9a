package store

import "golang.org/x/sys/unix"

func inodeOf(path string) (uint64, error) {
	var info unix.Stat_t
	err := unix.Stat(path, &info)
	return info.Ino, err
}
