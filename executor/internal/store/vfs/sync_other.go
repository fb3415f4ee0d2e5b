//go:build !linux

package vfs

import "os"

// On macOS, os.File.Sync issues F_FULLFSYNC, which also empties the drive's cache.
func syncData(file *os.File) error { return file.Sync() }
