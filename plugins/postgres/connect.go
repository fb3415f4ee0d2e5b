package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

// newPool connects to nothing yet.
func newPool(url string, timeout time.Duration) (*pgxpool.Pool, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		if parsing, found := errors.AsType[*pgconn.ParseConfigError](err); found {
			parsing.ConnString = "url" // pgx hides only the passwords that it can recognise
		}
		return nil, err
	}
	connection := settings.ConnConfig
	connection.ConnectTimeout = cmp.Or(connection.ConnectTimeout, timeout)
	// Statements are planned for their own arrays' sizes, results come as text, and
	// nothing is left in the session for a pooler to lose.
	connection.DefaultQueryExecMode = pgx.QueryExecModeExec
	parameters := connection.RuntimeParams
	parameters["client_encoding"] = "UTF8"
	parameters["application_name"] = cmp.Or(parameters["application_name"], "tridentctl")
	if parameters["timezone"] == "" && parameters["TimeZone"] == "" {
		parameters["timezone"] = "UTC"
	}
	return pgxpool.NewWithConfig(context.Background(), settings)
}

// explain adds what else the server said to an error, and marks one that may pass.
func explain(pool *pgxpool.Pool, err error) error {
	stop, stops := errors.AsType[verdict](err)
	switch {
	case stops:
		return stop.error
	case isOutage(err):
		pool.Reset() // after a failover, a connection that still works is to the wrong server
		return plugins.Temporary(oneLine{err})
	case errors.As(err, new(*pgconn.ConnectError)):
		return oneLine{err}
	}
	return withDetail(err)
}

// verdict is an error from on_error, which is to be returned as it is.
type verdict struct{ error }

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

// hasCode reports whether the server gave an error whose SQLSTATE starts with one of these.
func hasCode(err error, prefixes ...string) bool {
	server, found := errors.AsType[*pgconn.PgError](err)
	return found && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(server.Code, prefix) })
}

// The classes and codes of errors, from appendix A of PostgreSQL's manual.
const (
	connectionException   = "08"
	cardinalityViolation  = "21"
	dataException         = "22"
	constraintViolation   = "23"
	readOnlyTransaction   = "25006"
	idleTransactionEnded  = "25P03"
	transactionRollback   = "40"
	insufficientPrivilege = "42501"
	noMatchingConstraint  = "42P10"
	checkOptionViolation  = "44"
	insufficientResources = "53"
	programLimitExceeded  = "54000"
	lockNotAvailable      = "55P03"
	operatorIntervention  = "57"
	systemError           = "58"
	raisedByTrigger       = "P0"
)

// bouncerRefusal matches the lasting refusals that PgBouncer reports as connection exceptions.
var bouncerRefusal = regexp.MustCompile(`authentication failed|^no such (database|user)|^unsupported startup parameter|^SSL required`)

func isOutage(err error) bool {
	if server, found := errors.AsType[*pgconn.PgError](err); found {
		return !bouncerRefusal.MatchString(server.Message) && hasCode(err, connectionException, readOnlyTransaction,
			idleTransactionEnded, transactionRollback, insufficientResources, lockNotAvailable, operatorIntervention, systemError)
	}
	return !remote.IsTLSRefusal(err) && (errors.As(err, new(net.Error)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection))
}

// isRowRefusal reports whether some row's values are to blame for an error.
func isRowRefusal(err error) bool {
	return hasCode(err, cardinalityViolation, dataException, constraintViolation, checkOptionViolation, programLimitExceeded, raisedByTrigger)
}
