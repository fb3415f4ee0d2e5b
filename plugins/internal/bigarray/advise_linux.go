package bigarray

import "syscall"

const pageBytes = 2 << 20

// advise asks for huge pages round a range. It changes no contents, so it may cover
// the range's neighbours, and a refusal does no harm.
func advise(start, size uintptr) {
	from, to := start&^(pageBytes-1), (start+size+pageBytes-1)&^(pageBytes-1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_HUGEPAGE)
}
