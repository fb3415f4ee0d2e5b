package store

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"tridentctl/executor/internal/store/corrupt"
)

const (
	formatVersion = 1
	manifestMagic = "TRIDENTM"

	manifestHeaderSize = 28 // magic 8 | version 4 | id 16
	entrySize          = 25 // kind 1 | number 8 | salt 8 | length 8
	maxManifestSize    = 64 << 20
)

type fileKind byte

const (
	logFile      fileKind = 'L'
	snapshotFile fileKind = 'S'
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
	if e.kind == snapshotFile {
		return fmt.Sprintf("store-%012d.snapshot", e.number)
	}
	return fmt.Sprintf("store-%012d.log", e.number)
}

func (e entry) fileHeader() []byte {
	return append(append([]byte("TRIDENT"), byte(e.kind)), e.salt[:]...)
}

// manifest lists the files that make up the store, in replay order: at most one
// snapshot, then the log segments. Replacing it is how the set changes atomically.
// One that lists nothing marks a store that is being created.
type manifest struct {
	id    [16]byte
	files []entry
}

func newManifest() manifest {
	var m manifest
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

func (m manifest) encode() []byte {
	data := le.AppendUint32([]byte(manifestMagic), formatVersion)
	data = append(data, m.id[:]...)
	for _, e := range m.files {
		data = le.AppendUint64(append(data, byte(e.kind)), e.number)
		data = le.AppendUint64(append(data, e.salt[:]...), uint64(e.length))
	}
	return le.AppendUint32(data, crc32.Checksum(data, castagnoli))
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
		return manifest{}, fmt.Errorf("%s was %w: it has format version %d, and this one reads version %d; upgrade tridentctl",
			path, ErrNewerFormat, version, formatVersion)
	}
	if version == 0 || end < manifestHeaderSize || (end-manifestHeaderSize)%entrySize != 0 {
		return manifest{}, corrupt.At(path, 0, "the manifest is malformed")
	}
	m := manifest{id: [16]byte(data[12:])}
	for row := range slices.Chunk(data[manifestHeaderSize:end], entrySize) {
		m.files = append(m.files, entry{fileKind(row[0]), le.Uint64(row[1:]), salt(row[9:]), int64(le.Uint64(row[17:]))})
	}
	if !m.isSequence() {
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
