//go:build !linux

package process

import "syscall"

// tiedToParent leaves the child in the parent's process group. Without a
// parent-death signal, that at least lets Ctrl-C reach it.
func tiedToParent() *syscall.SysProcAttr { return nil }
