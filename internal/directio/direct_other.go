//go:build !linux

package directio

func writeDirect(descriptor, []byte, int64, int64) (written int, err error) { return 0, nil }

func adviseHugePages([]byte) {}
