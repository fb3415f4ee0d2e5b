package checkpoint

import (
	"encoding/binary"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
)

// The kinds of section in a stored record. docs/internals/store-format.md gives their bytes.
const (
	positionsKind = 'P' // a spout's committed txid and positions
	batchMetaKind = 'C' // the input of a spout's uncommitted txid
	signatureKind = 'T' // what a table's parts mean
	nameKind      = 'R' // the name under which a spout, state, stream or sink is stored
	// PartKind is a part of a table's snapshot or changelog. Metadata ignores it.
	PartKind = store.PartKind
	// EmptyKind drops all the earlier parts of a table. Metadata ignores it.
	EmptyKind    = store.EmptyKind
	deliveryKind = 'N' // a sink's pending delivery
	// PayloadKind is a part of a sink's last pending delivery.
	PayloadKind   = 'O'
	rejectionKind = 'X' // a row of a delivery that on_error has dealt with
	receiptKind   = 'A' // the last delivery that arrived
	backlogKind   = 'B' // how much of a sink's backlog has become deliveries
	endKind       = 'F' // whether a spout's input was used up
	forgottenKind = 'G' // the positions that a spout has dropped
)

// OffsetUpdate is how far one batch takes one partition.
type OffsetUpdate struct {
	Partition string
	From, To  plugins.Position
	Task      int
	Forget    bool // the partition's position is dropped instead
}

// ApplyTo changes the partition's position.
func (u OffsetUpdate) ApplyTo(positions map[string]plugins.Position) {
	if u.Forget {
		delete(positions, u.Partition)
	} else {
		positions[u.Partition] = u.To
	}
}

// BatchMeta is the input that a partitioned spout gave a txid, from which it can be replayed.
type BatchMeta struct {
	Txid    uint64
	Updates []OffsetUpdate
}

// Signature says what a table's stored parts mean.
type Signature struct {
	Text  string
	InUse bool // the last run that committed a batch had the table
}

// Rejection is a row of a delivery that the destination would not take.
type Rejection struct{ Delivery, Row uint64 }

func appendBytes[T ~string | ~[]byte](dst []byte, value T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func (u OffsetUpdate) appendTo(dst []byte) []byte {
	dst = appendBytes(dst, u.Partition)
	if u.Forget {
		return append(dst, 0)
	}
	return appendBytes(append(dst, 1), u.To)
}

// PositionsSection commits a spout's txid.
func PositionsSection(spout string, txid uint64, updates []OffsetUpdate) store.Section {
	data := binary.AppendUvarint(nil, txid)
	for _, u := range updates {
		data = u.appendTo(data)
	}
	return store.Section{Kind: positionsKind, Name: spout, Data: data}
}

// EndSection says whether a spout's input has ended, so that windows have closed.
func EndSection(spout string, ended bool) store.Section {
	return store.Section{Kind: endKind, Name: spout, Data: flagged(ended, "")}
}

// BatchMetaSection replaces the metadata of a txid and of all later ones. With no
// updates it only drops them.
func BatchMetaSection(spout string, meta BatchMeta) store.Section {
	data := binary.AppendUvarint(nil, meta.Txid)
	for _, u := range meta.Updates {
		data = appendBytes(binary.AppendUvarint(u.appendTo(data), uint64(u.Task)), u.From)
	}
	return store.Section{Kind: batchMetaKind, Name: spout, Data: data}
}

// SignatureSection stores a table's signature. It must come before the table's parts.
func SignatureSection(table string, s Signature) store.Section {
	return store.Section{Kind: signatureKind, Name: table, Data: flagged(s.InUse, s.Text)}
}

func flagged(flag bool, text string) []byte {
	data := []byte{0}
	if flag {
		data[0] = 1
	}
	return append(data, text...)
}

// EmptySection empties a table.
func EmptySection(table string) store.Section { return store.Section{Kind: EmptyKind, Name: table} }

// AppendParts adds those parts of a table that are not empty.
func AppendParts(record store.Record, table string, parts ...[]byte) store.Record {
	return appendSections(record, PartKind, table, parts)
}

// AppendDelivery adds a pending delivery.
func AppendDelivery(record store.Record, sink string, d plugins.Delivery) store.Record {
	record = append(record, store.Section{Kind: deliveryKind, Name: sink, Data: binary.AppendUvarint(nil, d.Number)})
	return appendSections(record, PayloadKind, sink, d.Payload)
}

func appendSections(record store.Record, kind byte, name string, parts [][]byte) store.Record {
	for _, part := range parts {
		if len(part) > 0 {
			record = append(record, store.Section{Kind: kind, Name: name, Data: part})
		}
	}
	return record
}

// RejectionSection says that on_error has dealt with a row.
func RejectionSection(sink string, r Rejection) store.Section {
	return store.Section{Kind: rejectionKind, Name: sink, Data: binary.AppendUvarint(binary.AppendUvarint(nil, r.Delivery), r.Row)}
}

// ReceiptSection says that a sink's deliveries up to a number have arrived, and whether it
// has yet to flush some of them.
func ReceiptSection(sink string, number uint64, receipt []byte, buffered bool) store.Section {
	data := appendBytes(binary.AppendUvarint(nil, number), receipt)
	if buffered {
		data = append(data, 1)
	}
	return store.Section{Kind: receiptKind, Name: sink, Data: data}
}

// Backlog says how far a sink has come through the output that a rebuild left for it.
type Backlog struct {
	Exists bool
	Taken  uint64 // how many of its parts have become deliveries
}

// BacklogTable returns the name of the table that holds a sink's backlog.
func BacklogTable(sink string) string { return SinkID(sink).String() + ", backlog" }

// BacklogSection stores how far a sink's backlog has come.
func BacklogSection(sink string, b Backlog) store.Section {
	return store.Section{Kind: backlogKind, Name: sink, Data: binary.AppendUvarint(flagged(b.Exists, ""), b.Taken)}
}

// readBytes returns a copy, which is nil if it is empty.
func readBytes(r *state.Reader) []byte {
	if text := r.Text(); text != "" {
		return []byte(text)
	}
	return nil
}

func readOffsetUpdate(r *state.Reader) OffsetUpdate {
	u := OffsetUpdate{Partition: r.Text(), Forget: r.Uvarint() == 0}
	if !u.Forget {
		u.To = readBytes(r)
	}
	return u
}

func readBatchMeta(r *state.Reader) BatchMeta {
	meta := BatchMeta{Txid: r.Uvarint()}
	for len(r.Rest) > 0 {
		u := readOffsetUpdate(r)
		u.Task, u.From = int(uint32(r.Uvarint())), readBytes(r)
		meta.Updates = append(meta.Updates, u)
	}
	return meta
}
