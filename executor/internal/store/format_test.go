package store

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// The example of docs/internals/store-format.md. Stores like it exist, so it must always open.
const (
	exampleManifest = `
		54524944454e544d 02000000 000102030405060708090a0b0c0d0e0f
		0000000000000000 00000000
		4c 0100000000000000 73616c7473616c74 3a00000000000000
		b9022ce0`
	version1Manifest = `
		54524944454e544d 01000000 000102030405060708090a0b0c0d0e0f
		4c 0100000000000000 73616c7473616c74 3a00000000000000
		2d81ad97`
	exampleLog = `
		54524944454e544c 73616c7473616c74
		73616c7473616c74 1000000000000000 0a00000000000000 a65c3a14 390f0a4d
		5001066e 010130010114`
)

func unhex(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	must(t, err)
	return data
}

func TestFormatVersion1(t *testing.T) { checkExample(t, 1, version1Manifest) }
func TestFormatVersion2(t *testing.T) { checkExample(t, 2, exampleManifest) }

func checkExample(t *testing.T, version uint32, manifestText string) {
	record := Record{{Kind: 'P', Name: "n", Data: []byte{1, 1, '0', 1, 1, 20}}}
	wantManifest, wantLog := unhex(t, manifestText), unhex(t, exampleLog)

	var got []Record
	_, err := Verify(withFile(t, withFile(t, simfs.New(), manifestName, wantManifest), firstLog, wantLog), dir, collect(&got))
	if err != nil || !reflect.DeepEqual(got, []Record{record}) {
		t.Errorf("read %v, %v", got, err)
	}

	empty := manifest{version: version, id: [16]byte(wantManifest[12:]), files: []entry{fuzzLog}}
	disk := withFile(t, withFile(t, simfs.New(), manifestName, empty.encode()), firstLog, fuzzLog.fileHeader())
	s := started(t, disk, "").store
	s.Append(record)
	must(t, s.Close())
	if m, log := readFile(t, disk, manifestName), readFile(t, disk, firstLog); !bytes.Equal(m, wantManifest) || !bytes.Equal(log, wantLog) {
		t.Errorf("wrote manifest %x and log %x", m, log)
	}
}
