package testserver

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreePort returns a loopback port that nothing listens on, and that stays this test's even
// before its server has started, or while it is down.
func FreePort(t testing.TB) int {
	t.Helper()
	// Systems give out ports above these for port 0 and for outgoing connections.
	const first, count = 20_000, 12_000
	start := rand.IntN(count)
	for i := range count {
		port := first + (start+i)%count
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		// Holding the UDP port of the same number keeps other tests, in any process, away.
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { Must(t, reservation.Close()) })
		if listener, err := net.Listen("tcp", address); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
