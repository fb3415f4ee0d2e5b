package executor

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
)

// ledger is what the log says of everything but the holders' contents. A live run
// and recovery both fill it from records, so the two cannot disagree.
type ledger struct {
	spouts     map[string]*spoutAccount
	sinks      map[string]*sinkAccount
	signatures map[string]signature
}

// spoutAccount is how far a spout's input has been committed.
type spoutAccount struct {
	txid      uint64
	positions map[string]plugins.Position
	cuts      []cut // of later txids, in order
}

// sinkAccount is what a sink has been given, and what it is owed.
type sinkAccount struct {
	delivered uint64
	receipt   []byte
	owed      []plugins.Delivery
	refused   map[refusal]bool
}

// refusal is a row of a delivery that the destination would not take.
type refusal struct{ delivery, row uint64 }

// signature says what a holder's stored contents mean.
type signature struct {
	text  string
	inUse bool // false once a run has gone without the holder
}

func newLedger() *ledger {
	return &ledger{spouts: map[string]*spoutAccount{}, sinks: map[string]*sinkAccount{}, signatures: map[string]signature{}}
}

func (l *ledger) spout(name string) *spoutAccount {
	if l.spouts[name] == nil {
		l.spouts[name] = &spoutAccount{positions: map[string]plugins.Position{}}
	}
	return l.spouts[name]
}

func (l *ledger) sink(name string) *sinkAccount {
	if l.sinks[name] == nil {
		l.sinks[name] = &sinkAccount{refused: map[refusal]bool{}}
	}
	return l.sinks[name]
}

// enter notes one section. It keeps a payload's bytes until the delivery has arrived.
func (l *ledger) enter(s store.Section) error {
	r := &sectionReader{rest: s.Data}
	switch s.Kind {
	case positionsKind:
		l.spout(s.Name).commit(r)
	case cutKind:
		l.spout(s.Name).addCut(r.cut())
	case signatureKind:
		l.signatures[s.Name] = r.signature()
	case contentsKind:
	case deliveryKind:
		sink := l.sink(s.Name)
		sink.owed = append(sink.owed, plugins.Delivery{Number: r.number()})
	case payloadKind:
		r.err = l.sink(s.Name).addPayload(s.Data)
	case refusalKind:
		l.sink(s.Name).refused[refusal{r.number(), r.number()}] = true
	case receiptKind:
		l.sink(s.Name).settle(r.number(), r.bytes())
	default:
		return fmt.Errorf("the store has a section of kind %q: %w", s.Kind, store.ErrNewerFormat)
	}
	if r.err != nil {
		return fmt.Errorf("stored section %q of %q: %w", s.Kind, s.Name, r.err)
	}
	return nil
}

func (a *spoutAccount) commit(r *sectionReader) {
	a.txid = r.number()
	for len(r.rest) > 0 {
		r.move().applyTo(a.positions)
	}
	a.cuts = slices.DeleteFunc(a.cuts, func(c cut) bool { return c.txid <= a.txid })
}

func (m move) applyTo(positions map[string]plugins.Position) {
	if m.forget {
		delete(positions, m.partition)
	} else {
		positions[m.partition] = m.to
	}
}

func (a *spoutAccount) addCut(added cut) {
	a.cuts = slices.DeleteFunc(a.cuts, func(c cut) bool { return c.txid >= added.txid })
	if len(added.moves) > 0 {
		a.cuts = append(a.cuts, added)
	}
}

func (a *sinkAccount) addPayload(part []byte) error {
	if len(a.owed) == 0 {
		return errMalformedSection
	}
	last := &a.owed[len(a.owed)-1]
	last.Payload = append(last.Payload, part)
	return nil
}

func (a *sinkAccount) settle(number uint64, receipt []byte) {
	a.delivered, a.receipt = number, receipt
	a.owed = slices.DeleteFunc(a.owed, func(d plugins.Delivery) bool { return d.Number <= number })
	maps.DeleteFunc(a.refused, func(r refusal, _ bool) bool { return r.delivery <= number })
}

// snapshot returns a record that makes an empty ledger equal to this one, and shares no bytes with it.
func (l *ledger) snapshot() store.Record {
	var record store.Record
	for _, name := range slices.Sorted(maps.Keys(l.signatures)) {
		record = append(record, signatureSection(name, l.signatures[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(l.spouts)) {
		record = l.spouts[name].appendSnapshot(record, name)
	}
	for _, name := range slices.Sorted(maps.Keys(l.sinks)) {
		record = l.sinks[name].appendSnapshot(record, name)
	}
	return record
}

func (a *spoutAccount) appendSnapshot(record store.Record, name string) store.Record {
	moves := make([]move, 0, len(a.positions))
	for _, id := range slices.Sorted(maps.Keys(a.positions)) {
		moves = append(moves, move{partition: id, to: a.positions[id]})
	}
	record = append(record, positionsSection(name, a.txid, moves))
	for _, c := range a.cuts {
		record = append(record, cutSection(name, c))
	}
	return record
}

func (a *sinkAccount) appendSnapshot(record store.Record, name string) store.Record {
	record = append(record, receiptSection(name, a.delivered, a.receipt))
	for _, d := range a.owed {
		copied := plugins.Delivery{Number: d.Number}
		for _, part := range d.Payload {
			copied.Payload = append(copied.Payload, bytes.Clone(part))
		}
		record = appendDelivery(record, name, copied)
	}
	for r := range a.refused {
		record = append(record, refusalSection(name, r))
	}
	return record
}

// estimateBytes counts the positions, which last, and not the output that is owed.
func (l *ledger) estimateBytes() (size int64) {
	for _, a := range l.spouts {
		for id, position := range a.positions {
			size += int64(len(id) + len(position))
		}
	}
	return size
}
