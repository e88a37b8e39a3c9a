package daemon

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// closeInherited closes the descriptors that leaked through the client that
// started us. Kept, they would hold its caller's locks and pipes for as long as
// we live. Our own are told from them by being close-on-exec.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd") // without the list, they stay
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				unix.Close(fd)
			}
		}
	}
}
