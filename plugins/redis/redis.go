// Package redis writes hashes to Redis and looks them up.
package redis

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/redis/go-redis/v9"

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

func notAHash(name string) error {
	return fmt.Errorf("the Redis key %.200q holds something other than a hash", name)
}
