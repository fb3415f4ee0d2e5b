//go:build integration && !linux

package testserver

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
