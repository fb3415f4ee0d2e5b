package store

import (
	"bytes"
	"errors"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs/simfs"
)

var fuzzLog = entry{kind: logFile, number: 1, salt: salt([]byte("saltsalt")), length: fileHeaderSize}

// frame appends a record with right checksums, which a fuzzer would never hit upon.
func frame(log, body []byte, synced int64) []byte {
	header := make([]byte, recordHeaderSize)
	recordHeader{synced, int64(len(body)), crc32.Update(fuzzLog.salt.seed(), castagnoli, body)}.put(header, fuzzLog.salt, int64(len(log)))
	return slices.Concat(log, header, body)
}

// plainScan applies the rules of docs/internals/store-format.md to a last segment, with no blocks or
// goroutines. It returns the records and the offset of the corruption, or -1.
func plainScan(log []byte) (records []Record, corruptAt int64) {
	at, size := int64(fileHeaderSize), int64(len(log))
	for at+recordHeaderSize <= size {
		header, ok := parseRecordHeader(log[at:], fuzzLog.salt, at)
		body := log[at+recordHeaderSize:]
		if !ok || header.length > int64(len(body)) || crc32.Update(fuzzLog.salt.seed(), castagnoli, body[:header.length]) != header.checksum {
			break
		}
		record, err := appendSections(Record{}, body[:header.length])
		if err != nil {
			return records, at
		}
		records, at = append(records, record), at+recordHeaderSize+header.length
	}
	for later := at; later+recordHeaderSize <= size; later++ {
		if header, ok := parseRecordHeader(log[later:], fuzzLog.salt, later); ok && header.synced > at {
			return records, at
		}
	}
	return records, -1
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("k\x01\x02ndd|k\x00\x00|"), uint8(0xff), uint16(40), []byte("x"), uint16(0))
	f.Add([]byte("k\x00\x00|k\x00\x00|k\x00\x00"), uint8(1), uint16(40), []byte("saltsalt"), uint16(3))
	f.Add([]byte("k\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01"), uint8(0), uint16(0), []byte{}, uint16(0))
	empty := withFile(f, simfs.New(), manifestName, manifest{version: formatVersion, files: []entry{fuzzLog}}.encode())
	f.Fuzz(func(t *testing.T, bodies []byte, syncs uint8, patchAt uint16, patch []byte, cut uint16) {
		log, synced := fuzzLog.fileHeader(), int64(fileHeaderSize)
		for i, body := range bytes.SplitN(bodies, []byte("|"), 16) {
			if log = frame(log, body, synced); syncs>>(i%8)&1 == 1 {
				synced = int64(len(log))
			}
		}
		copy(log[min(fileHeaderSize+int(patchAt), len(log)):], patch)
		log = log[:max(fileHeaderSize, len(log)-int(cut))]

		var got []Record
		_, err := Verify(withFile(t, empty, firstLog, log), dir, collect(&got))
		found := &corrupt.Error{Offset: -1}
		if err != nil && !errors.As(err, &found) {
			t.Fatal(err)
		}
		if want, corruptAt := plainScan(log); found.Offset != corruptAt || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v and %v, want %v and corruption at %d", got, err, want, corruptAt)
		}
	})
}

func FuzzManifest(f *testing.F) {
	for _, files := range [][]entry{nil, {fuzzLog}, {{snapshotFile, 1, salt{}, 99}, fuzzLog}} {
		tables := map[string][]entry{"a": {{sortedFile, 2, salt{}, 99}, {partsFile, 1, salt{}, 99}}, "b": {{sortedFile, 3, salt{}, 99}}}
		for _, m := range []manifest{{version: 1, files: files}, {version: 2, files: files}, {version: 2, files: files, tables: tables, lastSorted: 3}} {
			data := m.encode()
			f.Add(data[:len(data)-crc32.Size])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = le.AppendUint32(slices.Clip(data), crc32.Checksum(data, castagnoli))
		if m, err := decodeManifest("m", data); err == nil && !bytes.Equal(m.encode(), data) {
			t.Fatalf("%x decodes to %v", data, m)
		}
		disk := withFile(t, withFile(t, simfs.New(), manifestName, data), firstLog, fuzzLog.fileHeader())
		if s, err := Open(disk, dir, Options{}); err == nil {
			must(t, s.Close())
		}
	})
}
