package server

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Address is a checked place to listen, with the token that guards it.
type Address struct {
	host, port string
	token      string
}

// ParseAddress reads HOST:PORT. No host means loopback; any other needs a token.
func ParseAddress(text, token string) (Address, error) {
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return Address{}, fmt.Errorf("%q is not an address; write :PORT or HOST:PORT, as in :3774", text)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if !isLoopback(host) && token == "" {
		return Address{}, fmt.Errorf("%s can be reached from other machines, so it needs --token (or TRIDENTCTL_TOKEN); :%s serves this machine alone", text, port)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Address{}, errors.New("--token must be printable ASCII without spaces, since it travels in a header")
	}
	return Address{host: host, port: port, token: token}, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// serves reports whether a request may name this host. A web page that points its own
// domain at 127.0.0.1 counts as same-origin, and only the host it names gives it away.
// Ports are not compared, since tunnels change them.
func (a Address) serves(host string) bool {
	if ip, err := netip.ParseAddr(a.host); err == nil && ip.IsUnspecified() {
		return true // every name of this machine, and the token is required
	}
	return strings.EqualFold(host, a.host) || isLoopback(a.host) && isLoopback(host)
}
