package edit

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// settingsPrefix starts the name of a signature that is only a digest, and has no parts.
const settingsPrefix = "settings of "

// signer works out the signatures that have changed. Some are stored at once, ahead of any
// parts. Those that only become true with a group's first batch are stored with that batch.
type signer struct {
	*checker
	atOnce store.Record
	unused map[string]checkpoint.Signature
}

func (c *checker) sign() {
	s := &signer{checker: c, atOnce: slices.Clone(c.renames.Record), unused: maps.Clone(c.stored)}
	s.signDefinitions()
	for _, g := range c.groups {
		for _, t := range g.Tables.Tables() {
			s.signTable(g, t)
		}
		s.signSpouts(g)
	}
	for _, name := range slices.Sorted(maps.Keys(s.unused)) {
		for _, g := range c.groups {
			if s.unused[name].InUse {
				g.Signatures = append(g.Signatures, checkpoint.SignatureSection(name, checkpoint.Signature{Text: s.unused[name].Text}))
			}
		}
	}
	if len(s.atOnce) > 0 {
		c.log.Append(s.atOnce)
	}
}

// add adds a signature to a record, unless it is the stored one.
func (s *signer) add(record *store.Record, name, text string, inUse bool) {
	delete(s.unused, name)
	if signature := (checkpoint.Signature{Text: text, InUse: inUse}); s.stored[name] != signature {
		*record = append(*record, checkpoint.SignatureSection(name, signature))
	}
}

func (s *signer) signTable(g *Group, t *catalog.Table) {
	rebuild := slices.IndexFunc(g.rebuilds, func(r catalog.Rebuild) bool { return r.Table == t })
	aggregates := s.catalog.Aggregates(t)
	switch {
	case t.Conversion != nil: // The catalog stores its signatures with the converted rows.
		delete(s.unused, catalog.AggregatesPrefix+t.Name)
	case rebuild < 0:
		s.add(&s.atOnce, t.Name, t.Signature, s.stored[t.Name].InUse)
		if aggregates != "" || s.stored[catalog.AggregatesPrefix+t.Name].Text != "" {
			s.add(&s.atOnce, catalog.AggregatesPrefix+t.Name, aggregates, true)
		}
	case g.rebuilds[rebuild].Empty && isStored(t):
		g.Signatures = append(g.Signatures, checkpoint.EmptySection(t.Name))
	}
	s.add(&g.Signatures, t.Name, t.Signature, true)
	if place, hasPlace := s.places[t.Name]; hasPlace {
		s.add(&s.atOnce, settingsPrefix+t.Name, place, true)
	}
	if isDerived(t.Node) {
		s.add(&g.Signatures, lineagePrefix+t.Name, s.lineageText(t), true)
	}
	if changes := changeSpoutOf(t); changes != nil {
		settings := changes.RowSettings
		// A shared spout loads all its rows again after an edit.
		if stored := s.stored[settingsPrefix+t.Name].Text; stored != "" && stored != settings && t.Recovered && !isSharedTable(t) {
			settings = "mixed"
		}
		s.add(&g.Signatures, settingsPrefix+t.Name, settings, true)
	}
}

// changeSpoutOf returns the spout whose current rows a table holds, or nil.
func changeSpoutOf(t *catalog.Table) *topology.Spout {
	if read, isSpout := t.Node.Step.(*topology.Read); isSpout && t.Node.Updating {
		return read.Spout
	}
	return nil
}

// signDefinitions stores a new or edited definition with the first batch that it applies to.
func (s *signer) signDefinitions() {
	for _, d := range s.plan.Declarations {
		name, record := definitionPrefix+d.ID.String(), &s.atOnce
		if g := s.groupOf[d.ID]; g != nil && (s.stored[name].InUse || s.byID[d.ID].Status == New) {
			record = &g.Signatures
		}
		s.add(record, name, s.definitions[d.ID], true)
	}
}

// signSpouts also drops the metadata of batches that were begun under other settings, so
// that they are read anew.
func (s *signer) signSpouts(g *Group) {
	settings := checkpoint.Signature{Text: s.readSettings(g), InUse: true}
	for _, planned := range g.Plan.Spouts {
		if planned.Kind != topology.PartitionedSpout {
			continue
		}
		name := settingsPrefix + spout.Label(planned.Name)
		if s.stored[name] != settings {
			s.atOnce = append(s.atOnce, checkpoint.BatchMetaSection(planned.Name, checkpoint.BatchMeta{}))
		}
		s.add(&s.atOnce, name, settings.Text, true)
	}
}

// readSettings digests all that decides where a group's batches end and what they hold.
// It covers every spout, so that a txid is either replayed or read anew as a whole.
func (s *signer) readSettings(g *Group) string {
	text := fmt.Sprintln(s.batches, s.plan.OnError.Skip, s.plan.OnError.DeadLetters != nil)
	for _, planned := range g.Plan.Spouts {
		text += fmt.Sprintln(s.log.StoredName(checkpoint.SpoutID(planned.Name)), planned.Settings, planned.Plugin.Schema(), g.Program.Needed(planned))
	}
	return digest(text)
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
