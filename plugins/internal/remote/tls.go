package remote

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
)

// IsTLSRefusal reports whether a connection failed because one side does not trust
// or understand the other, which trying again cannot mend.
func IsTLSRefusal(err error) bool {
	if alert, found := errors.AsType[*net.OpError](err); found && alert.Op == "remote error" {
		return alert.Err.Error() != "tls: internal error" && alert.Err.Error() != "tls: bad record MAC" // bytes damaged on the way
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) ||
		errors.As(err, new(x509.UnknownAuthorityError)) || errors.As(err, new(x509.CertificateInvalidError))
}
