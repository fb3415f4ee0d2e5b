//go:build !linux

package bigarray

func advise(_, _ uintptr) {}
