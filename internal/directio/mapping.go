package directio

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// mapping is memory outside the heap, where it can be aligned and lie on a huge page. A disk takes that in fewer requests.
type mapping struct {
	bytes []byte
	// cleanup frees that of a writer which was dropped without a flush.
	cleanup runtime.Cleanup
}

// spareMappings is no sync.Pool, which would keep one for each core.
var spareMappings = make(chan *mapping, 4)

func takeMapping() (*mapping, error) {
	select {
	case m := <-spareMappings:
		return m, nil
	default:
	}
	bytes, err := unix.Mmap(-1, 0, BufferBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	adviseHugePages(bytes)
	m := &mapping{bytes: bytes}
	m.cleanup = runtime.AddCleanup(m, unmap, bytes)
	return m, nil
}

func (m *mapping) release() {
	select {
	case spareMappings <- m:
	default:
		m.cleanup.Stop()
		unmap(m.bytes)
	}
}

func unmap(bytes []byte) { _ = unix.Munmap(bytes) } // It fails only for what is not mapped.
