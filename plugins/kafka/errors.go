package kafka

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

// permanentErrors are the answers that a retry cannot get past. Kafka's own "retriable" is no
// guide: it is false for much that a new producer or fresh metadata gets past.
var permanentErrors = []error{
	kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState,
	kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
	kerr.InvalidTopicException, kerr.UnsupportedVersion, kerr.UnsupportedForMessageFormat, kerr.UnsupportedCompressionType,
	kerr.InvalidTransactionTimeout, kerr.InvalidTimestamp, kerr.InvalidRequest, kerr.InvalidConfig, kerr.PolicyViolation,
	kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord,
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// stop is an error of our own that ends the run.
type stop struct{ error }

func (s stop) Unwrap() error { return s.error }

func stopf(format string, args ...any) error { return stop{fmt.Errorf(format, args...)} }

// stopWithWays explains why the run cannot go on, and what the user can do.
func stopWithWays(problem string, ways ...string) error {
	return stopf("%s. Either:\n  - %s", problem, strings.Join(ways, "\n  - "))
}

func isPermanent(err error) bool {
	return errors.As(err, new(stop)) || isAny(err, permanentErrors...) || remote.IsTLSRefusal(err) || wantsTLS(err)
}

// explain readies an error for the engine: it names the cluster, and marks it as temporary unless it is permanent.
func (c *cluster) explain(err error) error {
	switch {
	case err == nil || errors.As(err, new(stop)):
		return err
	case isPermanent(err):
		return fmt.Errorf("%s: %w%s", c, err, hint(err))
	default:
		return plugins.Temporary(fmt.Errorf("%s: %w", c, err))
	}
}

func hint(err error) string {
	switch {
	case isAny(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism):
		return "; check `sasl`"
	case errors.Is(err, kerr.IllegalSaslState):
		return "; this listener may take no `sasl`"
	case wantsTLS(err):
		return " If so, add `tls: true`"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "; name the brokers' authority with `tls: {ca: FILE}`"
	default:
		return ""
	}
}

// wantsTLS reports whether a broker answered plain text with a TLS alert. The client has no type for that.
func wantsTLS(err error) bool { return strings.Contains(err.Error(), "tls alert record") }

// seemsToWantLogin reports whether a broker greeted the client, and then hung up on its
// first request. That is all it does when SASL is missing, but one that shuts down may do it too.
func seemsToWantLogin(err error) bool {
	hangUp, found := errors.AsType[*kgo.ErrFirstReadEOF](err)
	return found && strings.Contains(hangUp.Error(), "SASL") // its kinds differ only in their text
}

func backoff(failures int) time.Duration {
	return min(100*time.Millisecond<<min(max(failures-1, 0), 8), 5*time.Second)
}

// pause waits for a time or a signal, and reports whether the context is still live.
func pause(ctx context.Context, length time.Duration, signal <-chan struct{}) bool {
	select {
	case <-time.After(length):
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
