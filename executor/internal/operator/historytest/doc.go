// Package historytest holds only tests. They check state ttl, dedupe, over and joins
// across batches against naive references, through restarts and under a false clock.
package historytest
