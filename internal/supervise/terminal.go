package supervise

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// terminal is a descriptor that may lead to our controlling terminal.
type terminal int

// controllingTerminal returns one that serves no group if there is none.
func controllingTerminal() terminal {
	fd, _ := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	return terminal(fd)
}

// serves reports whether a process group is in the terminal's foreground.
func (t terminal) serves(group int) bool {
	foreground, err := unix.IoctlGetInt(int(t), unix.TIOCGPGRP)
	return err == nil && int32(foreground) == int32(group)
}

// pass gives the terminal to one group if the other has it.
func (t terminal) pass(from, to int) bool {
	return t.serves(from) && unix.IoctlSetPointerInt(int(t), unix.TIOCSPGRP, to) == nil
}

// aloneInForeground is false in a pipeline, whose other members may need the terminal.
func aloneInForeground() bool {
	return terminal(syscall.Stdin).serves(syscall.Getpgrp()) && terminal(syscall.Stdout).serves(syscall.Getpgrp())
}
