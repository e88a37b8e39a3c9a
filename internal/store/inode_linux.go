package store

import "golang.org/x/sys/unix"

// inodeOf does not ask for the file's times, as stat would: that makes the
// kernel stamp the next write finely, which slows the commit that follows.
func inodeOf(path string) (uint64, error) {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO, &info)
	return info.Ino, err
}
