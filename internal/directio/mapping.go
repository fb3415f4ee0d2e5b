package directio

import (
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// mapping is memory outside the heap, where it can be aligned and lie on a huge page. A disk takes that in fewer requests.
type mapping struct{ bytes []byte }

var mappings sync.Pool

func takeMapping() (*mapping, error) {
	if m, isSpare := mappings.Get().(*mapping); isSpare {
		return m, nil
	}
	bytes, err := unix.Mmap(-1, 0, BufferBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	adviseHugePages(bytes)
	m := &mapping{bytes}
	runtime.AddCleanup(m, func(bytes []byte) { _ = unix.Munmap(bytes) }, bytes)
	return m, nil
}
