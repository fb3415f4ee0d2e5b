// Package redis writes hashes to Redis and looks them up.
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{sinkType, stateType} }

var serverOptions = []config.Field{
	{Name: "url", Shape: config.String, Required: true, Secret: true,
		Doc: "The server, as redis://USER:PASSWORD@HOST:PORT/DATABASE; rediss:// uses TLS."},
	{Name: "prefix", Shape: config.String, Doc: `What a hash's name starts with. The key's values follow, joined by ":".`},
}

// pipelineRows is the most rows that are sent before the replies are read.
const pipelineRows = 1024

// server is a checked serverOptions.
type server struct {
	options *redis.Options // nil after a mistake
	prefix  string
}

func readServer(def config.Value) server {
	address := def.Get("url")
	options, err := redis.ParseURL(remote.ReadDatabaseURL(address, "redis", "rediss", "unix"))
	if errors.As(err, new(*url.Error)) { // which quotes the password
		err = errors.New("it is malformed; percent-encode spaces and punctuation in the password")
	}
	if err != nil && address.IsValid() {
		address.Errorf("cannot read the url: %v", err)
	}
	return server{options, def.Get("prefix").Text()}
}

// newClient connects to nothing yet. Retrying, and logging it, is left to the engine.
func (s server) newClient(timeout time.Duration) *redis.Client {
	logging.Disable()
	options := *s.options
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout = cmp.Or(options.DialTimeout, timeout), cmp.Or(options.ReadTimeout, timeout)
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// A server that wants a password may hang up on a pipeline without saying why.
	options.OnConnect = func(ctx context.Context, connection *redis.Conn) error { return loggedIn(connection.Ping(ctx)) }
	return redis.NewClient(&options)
}

// loggedIn returns nil also for a user who may not PING.
func loggedIn(ping *redis.StatusCmd) error {
	if redis.IsPermissionError(ping.Err()) {
		return nil
	}
	return ping.Err()
}

// hashName appends the name of a row's hash.
func (s server) hashName(dst []byte, key []*tuple.Vector, row int) []byte {
	dst = append(dst, s.prefix...)
	for i, column := range key {
		if i > 0 {
			dst = append(dst, ':')
		}
		dst = column.FormatPlain(dst, row)
	}
	return dst
}

// passingReplies are how a server that may yet recover starts its errors.
var passingReplies = []string{"LOADING ", "BUSY ", "READONLY ", "MASTERDOWN ", "NOREPLICAS ", "MISCONF ", "OOM ", "TRYAGAIN ", "max number of clients"}

// explain names the server in an error, and marks one that may pass.
func (s server) explain(err error) error {
	if err == nil {
		return nil
	}
	replies := func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) }
	located := fmt.Errorf("redis at %s: %w", s.options.Addr, err)
	switch {
	case slices.ContainsFunc([]string{"MOVED ", "CROSSSLOT ", "CLUSTERDOWN "}, replies):
		return fmt.Errorf("%w; Redis Cluster is not supported", located)
	case slices.ContainsFunc(passingReplies, replies):
	case errors.As(err, new(redis.Error)), remote.IsTLSRefusal(err):
		return located
	}
	return plugins.Temporary(located)
}

func isWrongType(err error) bool { return redis.HasErrorPrefix(err, "WRONGTYPE ") }

func notAHash(name string) error {
	return fmt.Errorf("the Redis key %.200q holds something other than a hash", name)
}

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
