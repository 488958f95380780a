package process

import "syscall"

// tiedToParent has the kernel kill the child when the parent dies, however it
// dies. The child gets its own process group so that Ctrl-C reaches only the
// parent, which then stops its children in order.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
