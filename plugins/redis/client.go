package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

// connectionLifetime bounds how long lookups stay with a server that the address no
// longer leads to. A former primary goes on answering reads without any error.
const connectionLifetime = time.Minute

// client is a pool of connections to one address. Retrying, and logging it, is left to the engine.
type client struct {
	options redis.Options
	pool    atomic.Pointer[redis.Client]
}

// newClient connects to nothing yet.
func (s server) newClient(timeout time.Duration) *client {
	logging.Disable()
	options := *s.options
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout = cmp.Or(options.DialTimeout, timeout), cmp.Or(options.ReadTimeout, timeout)
	options.ConnMaxLifetime = cmp.Or(options.ConnMaxLifetime, connectionLifetime)
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// A server that wants a password may hang up on a pipeline without saying why.
	options.OnConnect = ping[*redis.Conn]
	c := &client{options: options}
	c.pool.Store(c.newPool())
	return c
}

func (c *client) newPool() *redis.Client { return redis.NewClient(new(c.options)) }

// ping checks the login. A user who may not PING has logged in too.
func ping[C redis.Cmdable](ctx context.Context, connection C) error {
	if err := connection.Ping(ctx).Err(); !redis.IsPermissionError(err) {
		return err
	}
	return nil
}

// exec sends a pipeline of pool's. An error that is one row's own is left in its command.
func (c *client) exec(ctx context.Context, pool *redis.Client, pipeline redis.Pipeliner) error {
	return c.do(ctx, pool, func() error { return failure(pipeline.Exec(ctx)) })
}

// do sends a request to pool, and returns as soon as ctx ends. go-redis does not interrupt a
// read, so the request may run on until its timeout, and must use no lent memory.
func (c *client) do(ctx context.Context, pool *redis.Client, request func() error) error {
	done := make(chan error, 1)
	go func() { done <- request() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		err = c.explain(err)
		if plugins.IsTemporary(err) {
			c.reconnect(pool)
		}
		return err
	}
}

// reconnect drops a pool's connections, which after a failover lead to the wrong server.
func (c *client) reconnect(failed *redis.Client) {
	unused := c.newPool()
	if c.pool.CompareAndSwap(failed, unused) {
		unused = failed
	}
	_ = unused.Close() // the error that led here says more
}

func (c *client) Close() error { return c.pool.Load().Close() }

// temporaryReplies are how a server that may yet recover starts its errors.
var temporaryReplies = []string{"LOADING ", "BUSY ", "READONLY ", "MASTERDOWN ", "NOREPLICAS ", "MISCONF ", "OOM ", "TRYAGAIN ", "UNBLOCKED ", "max number of clients"}

// explain names the server in an error, and marks one that may pass.
func (c *client) explain(err error) error {
	if err == nil {
		return nil
	}
	// If the server's condition changes between MULTI and EXEC, the reply to EXEC quotes the cause.
	reply := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "EXECABORT Transaction discarded because of: "), "ERR ")
	replies := func(prefix string) bool { return strings.HasPrefix(reply, prefix) || redis.HasErrorPrefix(err, prefix) }
	located := fmt.Errorf("redis at %s: %w", c.options.Addr, err)
	switch {
	case slices.ContainsFunc([]string{"MOVED ", "CROSSSLOT ", "CLUSTERDOWN "}, replies):
		return fmt.Errorf("%w; Redis Cluster is not supported", located)
	case slices.ContainsFunc(temporaryReplies, replies):
	case errors.As(err, new(redis.Error)), remote.IsTLSRefusal(err):
		return located
	}
	return plugins.Temporary(located)
}

func isWrongType(err error) bool { return redis.HasErrorPrefix(err, "WRONGTYPE ") }

// failure returns the first error of a pipeline's commands that is not one row's own.
// The pipeline's error may be such a row's, or an EXECABORT that hides the cause.
func failure(commands []redis.Cmder, err error) error {
	for _, command := range commands {
		if err := command.Err(); err != nil && !isWrongType(err) && !redis.IsExecAbortError(err) {
			return err
		}
	}
	if isWrongType(err) {
		return nil
	}
	return err
}
