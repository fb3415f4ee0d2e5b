package catalog

import (
	"encoding/json"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// AggregatesPrefix starts the name of the signature that has a report's Aggregates.
const AggregatesPrefix = "aggregates of "

// Conversion is how a table keeps its values when aggregates have been added, removed or
// reordered. The table is a state that aggregates an append-only stream, or a report that such a state feeds.
type Conversion struct {
	Added   []string // the fields that start empty
	Dropped []string // the stored aggregates of a state, or fields of a report, that are lost

	earlier *state.Layout
	sources []layers.Source
}

// feeder returns the writer of the state whose results a table holds, or nil if it cannot be converted.
func (t *Table) feeder() *topology.Node {
	writer := t.Node.Versions
	if writer == nil || t.layout == nil || writer != t.Node && t.Node.Stored.ID.Kind != "sink" {
		return nil
	}
	if _, aggregates := writer.Step.(*topology.PersistentAggregate); !aggregates {
		return nil
	}
	return writer
}

// valuesOf returns a table's values as they are now. Those of a report have the call of the result that they copy, if any.
func (c *Catalog) valuesOf(t *Table) []topology.StoredValue {
	feeder := t.feeder()
	results, _ := c.plan.StoredValues(feeder, feeder.Stored.Signature.String())
	if feeder == t.Node {
		return results
	}
	var values []topology.StoredValue
	for field, result := range t.Node.ResultsOf() {
		var value topology.StoredValue
		if result >= 0 && result < len(results) {
			value = results[result]
		}
		if value.Field = t.Node.Schema[field]; !slices.Contains(t.Node.Step.(*topology.Write).Key, field) {
			values = append(values, value)
		}
	}
	return values
}

// Aggregates returns a text that says which aggregate each value of a report copies, so that it can
// be found under another name. It is empty for any other table, and for a report that no state feeds.
func (c *Catalog) Aggregates(t *Table) string {
	if feeder := t.feeder(); feeder == nil || feeder == t.Node {
		return ""
	}
	calls := []string{}
	for _, value := range c.valuesOf(t) {
		calls = append(calls, value.Call)
	}
	text, _ := json.Marshal(calls) // strings always can be
	return string(text)
}

// earlierLayout returns the layout and the values of a table under a stored signature, or nil if
// it cannot be converted from that.
func (c *Catalog) earlierLayout(t *Table, signature string) (*state.Layout, []topology.StoredValue) {
	if t.feeder() == nil {
		return nil, nil
	}
	values, err := c.plan.StoredValues(t.Node, signature)
	if err != nil {
		return nil, nil
	}
	layout := &state.Layout{Key: t.layout.Key}
	for _, value := range values {
		if value.Call == "" {
			value.Aggregate = aggregate.Latest(value.Field.Type)
		}
		layout.Values, layout.Aggregates = append(layout.Values, value.Field), append(layout.Aggregates, value.Aggregate)
	}
	if t.feeder() == t.Node {
		layout.AllowLargeValues()
	}
	return layout, values
}

// planConversion returns nil if a table needs none. It is not possible if no value would be kept.
func (c *Catalog) planConversion(t *Table, metadata *checkpoint.Metadata) (_ *Conversion, isPossible bool) {
	signature := metadata.Signature(t.Key).Text
	isSame := signature == t.Signature
	if aggregates := c.Aggregates(t); isSame && (aggregates == "" || aggregates == metadata.Signature(AggregatesPrefix+t.Key).Text) {
		return nil, true
	}
	earlier, stored := c.earlierLayout(t, signature)
	if earlier == nil || isSame && len(stored) != len(t.layout.Values) { // a field's name may look like two
		return nil, isSame
	}
	if t.feeder() != t.Node {
		c.recallAggregates(t, stored, metadata)
	}
	conversion, isKept := &Conversion{earlier: earlier}, make([]bool, len(stored))
	for i, value := range c.valuesOf(t) {
		source := layers.Source{Place: findValue(stored, value)}
		isSame = isSame && source.Place == i
		if source.Place >= 0 {
			isKept[source.Place] = true
		} else {
			conversion.Added = append(conversion.Added, t.layout.Values[i].Name)
			source.Initial = c.initialValue(t, value, metadata)
		}
		conversion.sources = append(conversion.sources, source)
	}
	for i, value := range stored {
		if !isKept[i] && !slices.ContainsFunc(conversion.sources, func(s layers.Source) bool { return s.Place >= 0 && isSameCall(stored[s.Place], value) }) {
			conversion.Dropped = append(conversion.Dropped, describeValue(value))
		}
	}
	if isSame {
		return nil, true
	}
	return conversion, slices.Contains(isKept, true) || t.feeder() != t.Node
}

func isSameCall(a, b topology.StoredValue) bool { return a.Call != "" && a.Call == b.Call }

func describeValue(v topology.StoredValue) string {
	if v.Field.Name != "" {
		return v.Field.Name
	}
	return v.Text
}

// findValue returns the place of the stored value that a value goes on from, or -1. Aggregates
// are found by their calls, and a report's other fields by their names.
func findValue(stored []topology.StoredValue, value topology.StoredValue) int {
	namesake := slices.IndexFunc(stored, func(s topology.StoredValue) bool {
		return s.Field.Name != "" && s.Field == value.Field && (s.Call == value.Call || s.Call == "" || value.Call == "")
	})
	if namesake >= 0 && stored[namesake].Call == value.Call {
		return namesake
	}
	if place := slices.IndexFunc(stored, func(s topology.StoredValue) bool { return isSameCall(s, value) }); place >= 0 {
		return place
	}
	return namesake
}

// storedResults returns those that a report's state was stored with.
func (c *Catalog) storedResults(t *Table, metadata *checkpoint.Metadata) []topology.StoredValue {
	key := c.names.StoredTable(t.feeder().Stored.ID.String())
	results, _ := c.plan.StoredValues(t.feeder(), metadata.Signature(key).Text)
	return results
}

// recallAggregates gives a report's stored values their calls. A store of format version 1 does
// not have them, but they are the state's if the report shows all of that and nothing else.
func (c *Catalog) recallAggregates(t *Table, stored []topology.StoredValue, metadata *checkpoint.Metadata) {
	var calls []string
	if err := json.Unmarshal([]byte(metadata.Signature(AggregatesPrefix+t.Key).Text), &calls); err == nil && len(calls) == len(stored) {
		for i, call := range calls {
			stored[i].Call = call
		}
		return
	}
	results := c.storedResults(t, metadata)
	hasSameTypes := slices.EqualFunc(results, stored, func(a, b topology.StoredValue) bool { return a.Field.Type == b.Field.Type })
	showsAll := slices.EqualFunc(c.valuesOf(t), c.valuesOf(&Table{Node: t.feeder(), layout: t.layout}), isSameCall)
	if hasSameTypes && showsAll && metadata.Signature(t.Key).InUse {
		for i, result := range results {
			stored[i].Call = result.Call
		}
	}
}

// initialValue returns what a report's rows show of a new aggregate, which is what its state shows. It is nil for any other value.
func (c *Catalog) initialValue(t *Table, value topology.StoredValue, metadata *checkpoint.Metadata) *tuple.Vector {
	isOld := func(result topology.StoredValue) bool { return isSameCall(result, value) }
	if t.feeder() == t.Node || value.Call == "" || slices.ContainsFunc(c.storedResults(t, metadata), isOld) {
		return nil
	}
	empty, initial := value.Aggregate.New(), tuple.NewVector(value.Field.Type)
	empty.Grow(1)
	empty.Result(initial, []uint32{0})
	return initial
}

// convert rewrites the tables that need it, and stores their signatures in the same step.
func (c *Catalog) convert() error {
	rewrites, stored := map[string]store.Rewrite{}, c.log.Signatures()
	var signatures store.Record
	for _, t := range c.tables {
		if t.Conversion == nil {
			continue
		}
		c.logger.Info("rewriting " + t.Name + " for its new aggregates; this is safe to interrupt")
		rewrites[t.Key] = t.layout.RewriteFrom(t.Conversion.earlier, t.Conversion.sources)
		signatures = append(signatures, checkpoint.SignatureSection(t.Name, checkpoint.Signature{Text: t.Signature, InUse: stored[t.Name].InUse}))
		if aggregates := c.Aggregates(t); aggregates != "" {
			signatures = append(signatures, checkpoint.SignatureSection(AggregatesPrefix+t.Name, checkpoint.Signature{Text: aggregates, InUse: true}))
		}
		t.Conversion = nil
	}
	if len(rewrites) == 0 {
		return nil
	}
	if err := c.store().AwaitMerges(); err != nil {
		return err
	}
	c.log.Rewrite(rewrites, signatures)
	return c.store().AwaitCompaction()
}
