package postgres

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/internal/remote"
)

var spoutType = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "postgres",
		Doc:  "Follows the rows of a PostgreSQL table as an updating stream: a snapshot, then logical replication.",
		Options: slices.Concat([]config.Field{
			urlOption,
			{Name: "table", Shape: config.String, Required: true, Doc: "TABLE or SCHEMA.TABLE. It needs a primary key."},
		}, format.FieldOptions, []config.Field{
			{Name: "slot", Shape: config.String, Doc: "The replication slot. By default the run names and creates one."},
			{Name: "publication", Shape: config.String, Doc: "The publication. By default the run names and creates one."},
			remote.TimeoutOption,
		}),
	},
	Configure: configureSpout,
}

type spout struct {
	*format.Fields
	url               string
	tableName         pgx.Identifier
	from              []string // the column of each field
	definition        string   // a digest of `fields`
	slot, publication string   // or empty
	timeout           time.Duration
}

var slotName = regexp.MustCompile(`^[a-z0-9_]+$`)

func configureSpout(def config.Value) plugins.Spout {
	slot, publication := def.Get("slot"), def.Get("publication")
	s := &spout{
		Fields: format.NewColumnFields(def.Get("fields")), url: readURL(def), tableName: readTable(def.Get("table")), definition: def.Get("fields").Digest(),
		slot: slot.Text(), publication: publication.Text(), timeout: remote.ReadTimeout(def),
	}
	if !def.Get("url").IsValid() { // as when `state reset` is given no value for a variable
		s.url = ""
	}
	if s.slot != "" && slot.IsValid() && (len(s.slot) > 63 || !slotName.MatchString(s.slot)) {
		slot.Errorf("a slot's name has only lower-case letters, digits and _, and at most 63 of them")
	}
	if err := checkName(s.publication); err != nil && s.publication != "" && publication.IsValid() {
		publication.Errorf("%v", err)
	}
	if s.Fields == nil {
		return nil
	}
	for _, name := range s.Schema().Names() {
		s.from = append(s.from, cmp.Or(def.Get("fields").Get(name).Get("from").Text(), name))
	}
	return s
}

func (*spout) EmitsChanges() bool { return true }

func (s *spout) Source() string { return "postgres " + s.url }

func (s *spout) OpenShared(ctx context.Context, env plugins.SharedEnv) (plugins.SharedSource, error) {
	src := &source{env: env, lifetime: ctx, reloads: map[int]string{}, unconfirmed: map[uint64]func(){}}
	for _, named := range env.Members {
		m := member{named.Name, named.Spout.(*spout)}
		src.members, src.timeout = append(src.members, m), max(src.timeout, m.timeout)
		src.slot, src.publication = cmp.Or(src.slot, m.slot), cmp.Or(src.publication, m.publication)
		if cmp.Or(m.slot, src.slot) != src.slot || cmp.Or(m.publication, src.publication) != src.publication {
			return nil, fmt.Errorf("spout %q names another slot or publication than a spout before it; "+
				"spouts with one url in a batch group share both, so give them the same", m.spoutName)
		}
	}
	for _, named := range env.Others {
		other, isOurs := named.Spout.(*spout)
		if !isOurs {
			continue
		}
		if other.url == s.url && other.slot != "" && other.slot == src.slot && !env.Ephemeral {
			return nil, fmt.Errorf("spout %q names slot %s too, but is in another batch group; a slot has one reader, so give each its own", named.Name, src.slot)
		}
		src.others = append(src.others, member{named.Name, other})
	}
	var err error
	if src.pool, err = newPool(s.url, src.timeout); err != nil {
		return nil, err
	}
	return src, nil
}

// member is a spout with its name.
type member struct {
	spoutName string
	*spout
}
