// Package checkpoint gives the store's records their meaning. It encodes their sections,
// and keeps the metadata that they add up to: positions, signatures and pending deliveries.
package checkpoint

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
)

// Metadata is all that the log says, except the parts of tables. A live run and recovery
// both fill it from records, so the two cannot disagree. It goes by stored names; see Names.
type Metadata struct {
	spouts     map[string]*Spout
	sinks      map[string]*Sink
	signatures map[string]Signature
	names      Names
}

// Spout is how far a spout's input has been committed.
type Spout struct {
	Txid      uint64
	Positions map[string]plugins.Position
	Batches   []BatchMeta // of later txids, in order
	// Ended is set if a run has acted on the end of the input, and none has read more since.
	Ended bool
	// Forgotten counts the partitions whose positions have been dropped, and LastForgotten is the id of one.
	Forgotten     uint64
	LastForgotten string
}

// Sink is what has been delivered to a sink, and what is still to be.
type Sink struct {
	Delivered uint64
	Receipt   []byte
	Buffered  bool // it has yet to flush some of what was delivered
	Pending   []plugins.Delivery
	Backlog   Backlog
	rejected  map[Rejection]bool
}

// NewMetadata returns that of an empty log.
func NewMetadata() *Metadata {
	return &Metadata{spouts: map[string]*Spout{}, sinks: map[string]*Sink{}, signatures: map[string]Signature{}, names: newNames()}
}

// Signature returns a table's signature, which is zero if it has none.
func (m *Metadata) Signature(table string) Signature { return m.signatures[table] }

// Names returns the names under which things are stored.
func (m *Metadata) Names() Names { return m.names }

// Spout returns how far a spout has been committed.
func (m *Metadata) Spout(name string) Spout { return *m.spout(name) }

func (m *Metadata) spout(name string) *Spout {
	if m.spouts[name] == nil {
		m.spouts[name] = &Spout{Positions: map[string]plugins.Position{}}
	}
	return m.spouts[name]
}

func (m *Metadata) sink(name string) *Sink {
	if m.sinks[name] == nil {
		m.sinks[name] = &Sink{rejected: map[Rejection]bool{}}
	}
	return m.sinks[name]
}

// Apply takes in one section. It keeps a payload's bytes until the delivery has arrived.
func (m *Metadata) Apply(s store.Section) error {
	r := &state.Reader{Rest: s.Data}
	switch s.Kind {
	case positionsKind:
		m.spout(s.Name).commit(r)
	case batchMetaKind:
		m.spout(s.Name).addBatch(readBatchMeta(r))
	case endKind:
		m.spout(s.Name).Ended = r.Uvarint() == 1
	case forgottenKind:
		m.spout(s.Name).Forgotten, m.spout(s.Name).LastForgotten = r.Uvarint(), r.Text()
	case backlogKind:
		m.sink(s.Name).Backlog = Backlog{r.Uvarint() == 1, r.Uvarint()}
	case signatureKind:
		inUse := r.Uvarint() == 1
		m.signatures[s.Name] = Signature{string(r.Rest), inUse}
	case nameKind:
		isCurrent := r.Uvarint() == 1
		m.names.set(OwnerOf(s.Name), storedName{string(r.Rest), isCurrent})
	case PartKind, EmptyKind:
	case deliveryKind:
		sink := m.sink(s.Name)
		sink.Pending = append(sink.Pending, plugins.Delivery{Number: r.Uvarint()})
	case PayloadKind:
		m.sink(s.Name).addPayload(r)
	case rejectionKind:
		m.sink(s.Name).rejected[Rejection{r.Uvarint(), r.Uvarint()}] = true
	case receiptKind:
		m.sink(s.Name).acknowledge(r.Uvarint(), readBytes(r))
		m.sink(s.Name).Buffered = len(r.Rest) > 0
	default:
		return fmt.Errorf("the store has a section of kind %q: %w", s.Kind, store.ErrNewerFormat)
	}
	if r.Err != nil {
		return fmt.Errorf("stored section %q of %q: %w", s.Kind, s.Name, r.Err)
	}
	return nil
}

func (s *Spout) commit(r *state.Reader) {
	s.Txid = r.Uvarint()
	for len(r.Rest) > 0 {
		u := readOffsetUpdate(r)
		u.ApplyTo(s.Positions)
		if u.Forget {
			s.Forgotten, s.LastForgotten = s.Forgotten+1, u.Partition
		}
	}
	s.Batches = slices.DeleteFunc(s.Batches, func(meta BatchMeta) bool { return meta.Txid <= s.Txid })
}

func (s *Spout) addBatch(added BatchMeta) {
	s.Batches = slices.DeleteFunc(s.Batches, func(meta BatchMeta) bool { return meta.Txid >= added.Txid })
	if len(added.Updates) > 0 {
		s.Batches = append(s.Batches, added)
	}
}

func (s *Sink) addPayload(r *state.Reader) {
	if r.Require(len(s.Pending) > 0) {
		last := &s.Pending[len(s.Pending)-1]
		last.Payload = append(last.Payload, r.Rest)
	}
}

func (s *Sink) acknowledge(number uint64, receipt []byte) {
	s.Delivered, s.Receipt = number, receipt
	s.Pending = slices.DeleteFunc(s.Pending, func(d plugins.Delivery) bool { return d.Number <= number })
	maps.DeleteFunc(s.rejected, func(r Rejection, _ bool) bool { return r.Delivery <= number })
}

// snapshot returns a record that makes empty metadata equal to this, and shares no bytes with it.
func (m *Metadata) snapshot() store.Record {
	return append(m.withoutDeliveries(), m.copyPending(m.pendingRanges())...)
}

// withoutDeliveries is snapshot without the pending deliveries.
func (m *Metadata) withoutDeliveries() store.Record {
	record := m.names.sections()
	for _, name := range slices.Sorted(maps.Keys(m.signatures)) {
		record = append(record, SignatureSection(name, m.signatures[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(m.spouts)) {
		record = m.spouts[name].appendSnapshot(record, name)
	}
	for _, name := range slices.Sorted(maps.Keys(m.sinks)) {
		record = m.sinks[name].appendSnapshot(record, name)
	}
	return record
}

func (s *Spout) appendSnapshot(record store.Record, name string) store.Record {
	updates := make([]OffsetUpdate, 0, len(s.Positions))
	for _, id := range slices.Sorted(maps.Keys(s.Positions)) {
		updates = append(updates, OffsetUpdate{Partition: id, To: s.Positions[id]})
	}
	record = append(record, PositionsSection(name, s.Txid, updates))
	if s.Ended {
		record = append(record, EndSection(name, true))
	}
	if s.Forgotten > 0 {
		record = append(record, store.Section{Kind: forgottenKind, Name: name, Data: appendBytes(binary.AppendUvarint(nil, s.Forgotten), s.LastForgotten)})
	}
	for _, meta := range s.Batches {
		record = append(record, BatchMetaSection(name, meta))
	}
	return record
}

func (s *Sink) appendSnapshot(record store.Record, name string) store.Record {
	record = append(record, ReceiptSection(name, s.Delivered, s.Receipt, s.Buffered))
	if s.Backlog.Exists {
		record = append(record, BacklogSection(name, s.Backlog))
	}
	for r := range s.rejected {
		record = append(record, RejectionSection(name, r))
	}
	return record
}
