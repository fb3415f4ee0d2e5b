package postgres

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins/internal/remote"
)

// Pool is connections with the settings of the package's plugins. Results come as text.
type Pool struct{ *pgxpool.Pool }

// CheckURL says what is wrong with the form of a URL, without showing its password.
func CheckURL(url string) error { return remote.CheckDatabaseURL(url, schemes...) }

// NewPool checks a URL, and connects to nothing yet. No error shows the password.
func NewPool(url string, connectTimeout time.Duration) (Pool, error) {
	if err := CheckURL(url); err != nil {
		return Pool{}, err
	}
	pool, err := newPool(url, connectTimeout)
	return Pool{pool}, err
}

// Explain adds what else the server said to the error of a request, and drops the connections after an outage.
func (p Pool) Explain(err error) error { return explain(p.Pool, err) }

// Close does not wait for a silent server.
func (p Pool) Close() { closePool(p.Pool) }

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

// closePool waits only briefly, since pgx gives a silent server 15 s to say goodbye.
func closePool(pool *pgxpool.Pool) {
	closed := make(chan struct{})
	go func() {
		pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}
