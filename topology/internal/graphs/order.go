package graphs

import "container/heap"

// StableOrder sorts n vertices without a cycle, always taking the lowest one whose
// predecessors have all been taken.
func StableOrder(n int, edges []Edge) []int {
	waiting, successors := make([]int, n), make([][]int, n)
	for _, e := range edges {
		waiting[e.To]++
		successors[e.From] = append(successors[e.From], e.To)
	}
	var ready queue
	for v := range n {
		if waiting[v] == 0 {
			ready.push(v)
		}
	}
	order := make([]int, 0, n)
	for len(ready) > 0 {
		v := ready.pop()
		order = append(order, v)
		for _, next := range successors[v] {
			if waiting[next]--; waiting[next] == 0 {
				ready.push(next)
			}
		}
	}
	return order
}

// queue gives out its lowest number first.
type queue []int

func (q *queue) push(v int) { heap.Push(q, v) }

func (q *queue) pop() int {
	lowest := (*q)[0]
	heap.Pop(q)
	return lowest
}

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i] < (*q)[j] }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *queue) Push(x any) {
	v, _ := x.(int)
	*q = append(*q, v)
}

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
