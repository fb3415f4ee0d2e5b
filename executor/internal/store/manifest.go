package store

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"tridentctl/executor/internal/store/corrupt"
)

const (
	formatVersion = 2
	manifestMagic = "TRIDENTM"

	manifestHeaderSize = 28 // magic 8 | version 4 | id 16
	entrySize          = 25 // kind 1 | number 8 | salt 8 | length 8
	maxManifestSize    = 64 << 20
)

type fileKind byte

const (
	logFile      fileKind = 'L'
	snapshotFile fileKind = 'S'
	sortedFile   fileKind = 'R'
	// partsFile is a sorted file whose blocks are parts that could not be folded, since the
	// topology did not have their table.
	partsFile fileKind = 'U'
)

// entry describes one file. Its first length bytes are known to be durable, and only
// the last log segment may be longer than that.
type entry struct {
	kind   fileKind
	number uint64
	salt   salt
	length int64
}

func newEntry(kind fileKind, number uint64) entry {
	e := entry{kind: kind, number: number, length: fileHeaderSize}
	_, _ = rand.Read(e.salt[:]) // never fails
	return e
}

func (e entry) name() string {
	switch e.kind {
	case logFile:
		return fmt.Sprintf("store-%012d.log", e.number)
	case snapshotFile:
		return fmt.Sprintf("store-%012d.snapshot", e.number)
	default:
		return fmt.Sprintf("store-%012d.sorted", e.number)
	}
}

func (e entry) fileHeader() []byte {
	return append(append([]byte("TRIDENT"), byte(e.kind)), e.salt[:]...)
}

// manifest lists the files that make up the store. Replacing it is how the set changes
// atomically. One that lists nothing marks a store that is being created.
type manifest struct {
	version uint32
	id      [16]byte
	files   []entry // in replay order: at most one snapshot, then the log segments
	// tables has each table's sorted files, oldest first. They hold what came before the
	// first segment. Version 1 has none, and keeps that in the snapshot.
	tables     map[string][]entry
	lastSorted uint64 // the highest number that a listed sorted file has had
}

func newManifest() manifest {
	m := manifest{version: formatVersion}
	_, _ = rand.Read(m.id[:]) // never fails
	return m
}

func (m manifest) idText() string { return hex.EncodeToString(m.id[:]) }

func (m manifest) last() entry { return m.files[len(m.files)-1] }

// withLength returns a copy in which the last segment is durable up to length.
func (m manifest) withLength(length int64) manifest {
	m.files = slices.Clone(m.files)
	m.files[len(m.files)-1].length = length
	return m
}

// entries returns every file that is listed.
func (m manifest) entries() []entry {
	return slices.Concat(append(slices.Collect(maps.Values(m.tables)), m.files)...)
}

func (m manifest) encode() []byte {
	data := append(le.AppendUint32([]byte(manifestMagic), m.version), m.id[:]...)
	if m.version > 1 {
		data = le.AppendUint32(le.AppendUint64(data, m.lastSorted), uint32(len(m.tables)))
		for _, name := range slices.Sorted(maps.Keys(m.tables)) {
			data = le.AppendUint32(le.AppendUint32(data, uint32(len(name))), uint32(len(m.tables[name])))
			data = appendEntries(append(data, name...), m.tables[name])
		}
	}
	data = appendEntries(data, m.files)
	return le.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func appendEntries(data []byte, entries []entry) []byte {
	for _, e := range entries {
		data = le.AppendUint64(append(data, byte(e.kind)), e.number)
		data = le.AppendUint64(append(data, e.salt[:]...), uint64(e.length))
	}
	return data
}

func decodeEntries(data []byte) (entries []entry) {
	for row := range slices.Chunk(data, entrySize) {
		entries = append(entries, entry{fileKind(row[0]), le.Uint64(row[1:]), salt(row[9:]), int64(le.Uint64(row[17:]))})
	}
	return entries
}

// decodeTables returns what follows the tables, and whether they are well formed.
func (m *manifest) decodeTables(data []byte) ([]byte, bool) {
	if len(data) < 12 {
		return nil, false
	}
	count, previous := le.Uint32(data[8:]), ""
	m.lastSorted, m.tables, data = le.Uint64(data), map[string][]entry{}, data[12:]
	for i := range count {
		if len(data) < 8 {
			return nil, false
		}
		nameEnd := 8 + int64(le.Uint32(data))
		end := nameEnd + entrySize*int64(le.Uint32(data[4:]))
		if end == nameEnd || end > int64(len(data)) || i > 0 && string(data[8:nameEnd]) <= previous {
			return nil, false
		}
		previous = string(data[8:nameEnd])
		m.tables[previous], data = decodeEntries(data[nameEnd:end]), data[end:]
	}
	return data, true
}

func decodeManifest(path string, data []byte) (manifest, error) {
	// Every version keeps the magic, the version and the closing checksum in place,
	// which tells a newer format from a damaged version field.
	end := len(data) - crc32.Size
	if end < len(manifestMagic)+4 || !bytes.HasPrefix(data, []byte(manifestMagic)) ||
		le.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli) {
		return manifest{}, corrupt.At(path, 0, "the manifest fails its checksum")
	}
	version := le.Uint32(data[len(manifestMagic):])
	if version > formatVersion {
		return manifest{}, fmt.Errorf("%s was %w: it has format version %d, and this one reads up to version %d; upgrade tridentctl",
			path, ErrNewerFormat, version, formatVersion)
	}
	malformed := corrupt.At(path, 0, "the manifest is malformed")
	if version == 0 || end < manifestHeaderSize {
		return manifest{}, malformed
	}
	m, rest, ok := manifest{version: version, id: [16]byte(data[12:])}, data[manifestHeaderSize:end], true
	if version > 1 {
		rest, ok = m.decodeTables(rest)
	}
	if !ok || len(rest)%entrySize != 0 {
		return manifest{}, malformed
	}
	m.files = decodeEntries(rest)
	if !m.isSequence() || !m.hasPossibleTables() {
		return manifest{}, corrupt.At(path, manifestHeaderSize, "the manifest lists an impossible set of files")
	}
	return m, nil
}

// isSequence reports whether the segments count up from the snapshot's number, or from 1.
func (m manifest) isSequence() bool {
	next := uint64(1)
	for i, e := range m.files {
		switch {
		case e.length < fileHeaderSize:
			return false
		case e.kind == snapshotFile && i == 0 && len(m.files) > 1:
			next = e.number
		case e.kind == logFile && e.number == next:
			next++
		default:
			return false
		}
	}
	return true
}

// hasPossibleTables reports whether each sorted file is listed once, and parts files come last.
func (m manifest) hasPossibleTables() bool {
	seen := map[uint64]bool{}
	for _, files := range m.tables {
		for i, e := range files {
			inPlace := e.kind == partsFile || e.kind == sortedFile && (i == 0 || files[i-1].kind == sortedFile)
			if !inPlace || seen[e.number] || e.number > m.lastSorted || e.length < fileHeaderSize {
				return false
			}
			seen[e.number] = true
		}
	}
	return len(seen) == 0 || len(m.files) > 0
}

// readManifest fails with fs.ErrNotExist if there is none.
func (d folder) readManifest() (manifest, error) {
	path := d.path(manifestName)
	file, err := d.fs.Open(path)
	if err != nil {
		return manifest{}, err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, 0, maxManifestSize))
	if err = errors.Join(err, file.Close()); err != nil {
		return manifest{}, err
	}
	return decodeManifest(path, data)
}

func (d folder) writeManifest(m manifest) error {
	if err := d.writeFile(manifestName+tempSuffix, bytes.NewReader(m.encode())); err != nil {
		return err
	}
	return d.publish(manifestName)
}
