//go:build integration

package testserver

import "syscall"

// dieWithParent leaves no server behind a test that panics or times out.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
