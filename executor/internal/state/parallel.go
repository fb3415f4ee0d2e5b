package state

// Parallel calls work for 0 to n-1, on several cores. It may be nil.
type Parallel func(n int, work func(i int))

// Each calls p, or else makes the calls one after another.
func (p Parallel) Each(n int, work func(i int)) {
	if p != nil && n > 1 {
		p(n, work)
		return
	}
	for i := range n {
		work(i)
	}
}
