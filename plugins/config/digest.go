package config

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
)

// Digest returns a short text that changes when a map does, after variables and
// defaults. It may be stored, so it leaves out what is declared secret, as well as the
// ignored keys.
func (v Value) Digest(ignored ...string) string {
	hash := sha256.New()
	for _, e := range v.parts().entries {
		if !slices.Contains(ignored, e.Key.Text()) {
			e.Key.writeCanonical(hash)
			e.Value.writeCanonical(hash)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func (v Value) writeCanonical(w io.Writer) {
	n := v.parts()
	if n.doc != nil {
		if _, secret := n.doc.secrets.nodes[n.yaml]; secret {
			return
		}
	}
	_, _ = fmt.Fprintf(w, "%q %t %d %d;", n.text, v.IsQuoted(), len(n.items), len(n.entries)) // a hash never fails
	for _, item := range n.items {
		item.writeCanonical(w)
	}
	for _, e := range n.entries {
		e.Key.writeCanonical(w)
		e.Value.writeCanonical(w)
	}
}
