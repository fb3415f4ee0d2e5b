package postgres

import (
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

// The classes and codes of errors, from appendix A of PostgreSQL's manual.
const (
	connectionException        = "08"
	protocolViolation          = "08P01"
	cardinalityViolation       = "21"
	dataException              = "22"
	sequenceExhausted          = "2200H"
	constraintViolation        = "23"
	notNullViolation           = "23502"
	readOnlyTransaction        = "25006"
	idleTransactionEnded       = "25P03"
	transactionRollback        = "40"
	syntaxOrAccessError        = "42"
	insufficientPrivilege      = "42501"
	syntaxError                = "42601"
	undefinedColumn            = "42703"
	undefinedObject            = "42704"
	undefinedTable             = "42P01"
	noMatchingConstraint       = "42P10"
	checkOptionViolation       = "44"
	insufficientResources      = "53"
	configurationLimitExceeded = "53400"
	programLimitExceeded       = "54000"
	objectInUse                = "55006"
	lockNotAvailable           = "55P03"
	operatorIntervention       = "57"
	systemError                = "58"
	raisedByTrigger            = "P0"
)

// hasCode reports whether the server gave an error whose SQLSTATE starts with one of these.
func hasCode(err error, prefixes ...string) bool {
	server, found := errors.AsType[*pgconn.PgError](err)
	return found && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(server.Code, prefix) })
}

// explain is classify for a request to a pool. After an outage it drops the pool's
// connections, since one that still works after a failover is to the wrong server.
func explain(pool *pgxpool.Pool, err error) error {
	if stop, found := errors.AsType[onErrorStop](err); found {
		return stop.error
	}
	if isOutage(err) {
		pool.Reset()
	}
	return classify(err)
}

// classify adds what else the server said to an error, and marks one that may pass.
func classify(err error) error {
	switch {
	case isOutage(err):
		return plugins.Temporary(oneLine{err})
	case errors.As(err, new(*pgconn.ConnectError)):
		return oneLine{err}
	}
	return withDetail(err)
}

// onErrorStop wraps the error with which on_error stops the run, so that it is returned unchanged.
type onErrorStop struct{ error }

// oneLine shows a failure to connect, which has a line for each try, without repeats.
type oneLine struct{ error }

func (e oneLine) Unwrap() error { return e.error }

func (e oneLine) Error() string {
	heading, rest, several := strings.Cut(e.error.Error(), "\n\t")
	if !several {
		return heading
	}
	tries := strings.Split(rest, "\n\t")
	// By default a try without TLS follows one with it.
	others := slices.DeleteFunc(slices.Clone(tries), func(try string) bool { return strings.HasSuffix(try, "server refused TLS connection") })
	if len(others) > 0 {
		tries = others
	}
	return heading + " " + strings.Join(slices.Compact(tries), "; ")
}

func withDetail(err error) error {
	if server, found := errors.AsType[*pgconn.PgError](err); found && server.Detail != "" {
		return fmt.Errorf("%w: %.300s", err, server.Detail)
	}
	return err
}

// PgBouncer gives every error of its own, and in older versions those that it passes on
// at login, the code 08P01. Only the text tells them apart.
var (
	lastingInPooler = regexp.MustCompile(`authentication failed|^no such (database|user)|^unsupported startup parameter|^SSL required|` +
		`wrong password type|not allowed in statement pooling mode`)
	temporaryAtLogin = regexp.MustCompile(`(?i)timeout|no more connections|too many|connection slots|cannot connect|connect failed|conn crashed|` +
		`has been failing|try again|shutting down|the database system is|is disabled|not allow connections|out of memory|no memory`)
)

// isOutage reports whether an error may pass with no change to the topology or the database.
func isOutage(err error) bool {
	server, found := errors.AsType[*pgconn.PgError](err)
	switch {
	case !found:
		return !remote.IsTLSRefusal(err) && (errors.As(err, new(net.Error)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
			errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection))
	case server.Code != protocolViolation:
		return hasCode(err, connectionException, readOnlyTransaction, idleTransactionEnded, transactionRollback,
			insufficientResources, objectInUse, lockNotAvailable, operatorIntervention, systemError)
	case lastingInPooler.MatchString(server.Message):
		return false
	}
	return !errors.As(err, new(*pgconn.ConnectError)) || temporaryAtLogin.MatchString(server.Message)
}

// isRefusal reports whether the server refused a statement, and would do so again.
func isRefusal(err error) bool {
	return errors.As(err, new(*pgconn.PgError)) && !errors.As(err, new(*pgconn.ConnectError)) && !isOutage(err)
}
