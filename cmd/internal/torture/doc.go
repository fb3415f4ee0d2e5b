// Package torture kills the real binary at random moments and checks that no row is
// lost or repeated. It holds only tests, which `make torture` runs.
package torture
