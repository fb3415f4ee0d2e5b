package directio

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func create(t *testing.T) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// content has no zeros, which is what a reader would see of a write that is not complete.
func content(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return bytes.ReplaceAll(data, []byte{0}, []byte{1})
}

func TestAReaderSeesOnlyWhatWasWritten(t *testing.T) {
	want := content(6 * BufferBytes)
	sizes := []int{0, 1, 100, alignment - 1, alignment, LeastBytes - 1, LeastBytes, BufferBytes - alignment, BufferBytes, BufferBytes + 1}
	for seed := range uint64(6) {
		random, file := rand.New(rand.NewPCG(seed, 0)), create(t)
		var got []byte
		var ended atomic.Bool
		var following sync.WaitGroup
		following.Go(func() {
			reader, _ := os.Open(file.Name())
			defer func() { _ = reader.Close() }()
			for last := false; !last; {
				last = ended.Load()
				more, _ := io.ReadAll(reader)
				got = append(got, more...)
			}
		})
		var to io.WriterAt = file
		if seed == 0 {
			to = io.NewOffsetWriter(file, 0) // which hides the descriptor
		}
		w := NewWriter(to, 0)
		for rest := want; len(rest) > 0; {
			size := min(sizes[random.IntN(len(sizes))], len(rest))
			switch random.IntN(6) {
			case 0:
				w.KeepCached(int64(size))
			case 1, 2:
				_ = w.Flush()
			}
			_, _ = w.Write(rest[:size])
			rest = rest[size:]
		}
		err := w.Flush()
		ended.Store(true)
		following.Wait()
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: %v; the reader got %d bytes, of which %d are zero", seed, err, len(got), bytes.Count(got, []byte{0}))
		}
	}
}

// picky is a file whose file system refuses its first write, as for a wrong alignment.
type picky struct {
	*os.File
	refusal error
}

func (f *picky) WriteAt(data []byte, offset int64) (n int, err error) {
	if err, f.refusal = f.refusal, nil; err != nil {
		return 0, err
	}
	return f.File.WriteAt(data, offset)
}

func TestOnlyARefusalOfDirectWritesIsPassedOver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("no direct writes")
	}
	want := content(BufferBytes + 100)
	for refusal, wantErr := range map[error]error{syscall.EINVAL: nil, syscall.ENOSPC: syscall.ENOSPC} {
		file := create(t)
		w := NewWriter(&picky{file, refusal}, 0)
		_, _ = w.Write(want)
		err := w.Flush()
		got, _ := os.ReadFile(file.Name())
		if !errors.Is(err, wantErr) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("after %v: %v, and %d bytes", refusal, err, len(got))
		}
	}
}
