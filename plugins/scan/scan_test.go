package scan

import (
	"bytes"
	"slices"
	"testing"
)

// FuzzScan holds the kernels in use and the plain ones to a loop over bytes.
func FuzzScan(f *testing.F) {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	for _, size := range []int{0, 1, 63, 64, 65, 256} {
		f.Add(every[:size], byte('"'), byte('\\'), byte(0), byte(0x1f))
		f.Add(every[:size], byte(0), byte(0x7f), byte(0), byte(0x7f))
	}
	f.Add(append(make([]byte, 2000), "a\na\n\n"...), byte('a'), byte('a'), byte('a'), byte('a'))
	f.Fuzz(func(t *testing.T, data []byte, a, b, low, high byte) {
		s := Set{a & 0x7f, b & 0x7f, min(low&0x7f, high&0x7f), max(low&0x7f, high&0x7f)}
		want := []uint32{7}
		for i, c := range data {
			if c == s.A || c == s.B || s.Low <= c && c <= s.High {
				want = append(want, uint32(i))
			}
		}
		bitmap := s.Bitmap([]uint64{1, 2, 3}, data)
		if got := Positions([]uint32{7}, bitmap); !slices.Equal(got, want) || len(bitmap) != len(data)/64+2 {
			t.Fatalf("positions are %v, want %v", got, want)
		}
		plain := make([]uint64, len(data)/64)
		if markPlain(plain, data, s); !slices.Equal(plain, bitmap[:len(plain)]) {
			t.Fatalf("the plain bitmap is %x, want %x", plain, bitmap)
		}
		feeds, survey := Newlines(nil, data)
		isHigh := func(c byte) bool { return c >= 0x80 }
		if !slices.Equal(feeds, Byte('\n').Bitmap(nil, data)) || survey != (Survey{slices.Contains(data, '\r'), slices.ContainsFunc(data, isHigh)}) {
			t.Fatalf("the line feeds are %x, with %+v", feeds, survey)
		}
		if _, want := Newlines(nil, data[:64*len(plain)]); newlinesPlain(plain, data) != want || !slices.Equal(plain, feeds[:len(plain)]) {
			t.Fatalf("the plain line feeds are %x, want %x with %+v", plain, feeds, want)
		}
		if n, hasReturn := CountNewlines(data); n != Count(feeds) || hasReturn != survey.HasReturn {
			t.Fatalf("%d line feeds are counted, and a return is found: %v", n, hasReturn)
		}
		listed := make([]uint32, len(want)-1+listSlack)
		if listPlain(listed, bitmap); !slices.Equal(listed[:len(want)-1], want[1:]) {
			t.Fatalf("the plain positions are %v, want %v", listed, want[1:])
		}
	})
}

func TestSpaces(t *testing.T) {
	got := Positions(nil, Spaces().Bitmap(nil, []byte("\b\t\n\v\f\r\x0e a\xa0")))
	if want := []uint32{1, 2, 3, 4, 5, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkScan(b *testing.B) {
	data := bytes.Repeat([]byte("some ordinary words of uneven length\n"), 7000)
	bitmap := Spaces().Bitmap(nil, data)
	positions := make([]uint32, Count(bitmap)+listSlack)
	for name, run := range map[string]func(){
		"mark":       func() { mark(bitmap[:len(data)/64], data, Spaces()) },
		"mark plain": func() { markPlain(bitmap[:len(data)/64], data, Spaces()) },
		"list":       func() { list(positions, bitmap) },
		"list plain": func() { listPlain(positions, bitmap) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				run()
			}
		})
	}
}
