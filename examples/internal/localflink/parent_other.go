//go:build !linux

package localflink

import "syscall"

func dieWithParent() *syscall.SysProcAttr { return nil }
