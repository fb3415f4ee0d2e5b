// Package remote holds what the connectors to databases and web services share.
package remote

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// TimeoutOption declares how long a server may take over one request.
var TimeoutOption = config.Field{Name: "timeout", Shape: config.Duration, Default: "30s",
	Doc: "How long the server may take over one request before it is tried again."}

// ReadTimeout reads TimeoutOption from a plugin's definition.
func ReadTimeout(def config.Value) time.Duration {
	timeout := def.Get("timeout")
	if timeout.IsValid() && timeout.Duration() == 0 {
		timeout.Errorf("the timeout must be more than 0")
	}
	return timeout.Duration()
}

// ReadDatabaseURL returns a URL that passes CheckDatabaseURL.
func ReadDatabaseURL(v config.Value, schemes ...string) string {
	text := strings.TrimSpace(v.Text())
	if err := CheckDatabaseURL(text, schemes...); err != nil && v.IsValid() {
		v.Errorf("%v", err)
	}
	return text
}

// CheckDatabaseURL wants a URL with one of the given schemes. It refuses one in
// which a client could take a part of the password for something that errors show.
func CheckDatabaseURL(text string, schemes ...string) error {
	scheme, rest, _ := strings.Cut(text, "://")
	credentials := rest[:max(strings.LastIndex(rest, "@"), 0)]
	_, err := url.PathUnescape(rest)
	switch {
	case rest == "" || !slices.Contains(schemes, scheme):
		return fmt.Errorf("the url must start with %s://, and name a server", strings.Join(schemes, ":// or "))
	case err != nil || strings.ContainsAny(credentials, "@/?#"):
		return errors.New("the url is ambiguous; in a password or another part, write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25")
	}
	return nil
}

// StateOptions are the keys that every remote state has.
var StateOptions = slices.Concat(
	[]config.Field{{Name: "key", Shape: config.ListOf(config.String), Required: true, Doc: "The fields that rows are looked up by."}},
	format.FieldOptions,
	[]config.Field{
		{Name: "cache", Shape: config.Duration, Doc: "How long to reuse a key's answer. By default every batch asks."},
		TimeoutOption,
	},
)

// State is a checked StateOptions, and all of a plugins.RemoteState but NewReader.
type State struct {
	*format.Fields
	Values  []int // the positions of the fields that are not in the key
	Timeout time.Duration
	key     []int
	cache   time.Duration
}

// ReadState reads StateOptions from a definition. It returns nil if the fields or the key are not known.
func ReadState(def config.Value) *State {
	s := &State{Fields: format.NewFields(def), Timeout: ReadTimeout(def), cache: def.Get("cache").Duration()}
	if s.Fields == nil {
		return nil
	}
	items := def.Get("key").Items()
	if key := def.Get("key"); key.IsValid() && len(items) == 0 {
		key.Errorf("key names no field")
	}
	for _, item := range items {
		s.addToKey(item, def.Get("fields").Get(item.Text()))
	}
	if len(s.key) == 0 || len(s.key) < len(items) {
		return nil
	}
	for i := range s.Schema() {
		if !slices.Contains(s.key, i) {
			s.Values = append(s.Values, i)
		}
	}
	return s
}

func (s *State) addToKey(name, field config.Value) {
	switch i := s.Schema().Index(name.Text()); {
	case !name.IsValid():
	case i < 0:
		name.Errorf("unknown field %q%s", name.Text(), config.Suggest(name.Text(), s.Schema().Names()))
	case slices.Contains(s.key, i):
		name.Errorf("field %q is in the key twice", name.Text())
	case field.Get("format").IsSet() || field.Get("zone").IsSet():
		name.Errorf("a time in the key is sent in RFC 3339 UTC; for another form, make %q a string and look it up with format_time", name.Text())
	default:
		s.key = append(s.key, i)
	}
}

// Key returns the positions of the key's fields.
func (s *State) Key() []int { return s.key }

// Cache returns how long an answer may be reused.
func (s *State) Cache() time.Duration { return s.cache }

// IsNil reports whether a value is nil, as all of type Nil are.
func IsNil(v *tuple.Vector, row int) bool { return v.Type == tuple.Nil || v.IsNil(row) }
