// Package historytest holds only tests. They check the operators whose output depends on
// earlier batches against naive references, through restarts and under a false clock.
package historytest
