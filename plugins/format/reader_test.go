package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"tridentctl/plugins"
)

// growing is a file that is still being written, and is read in short steps.
type growing struct {
	text     string
	at, size int
	random   *rand.Rand
}

func (g *growing) Read(p []byte) (int, error) {
	if g.at == g.size {
		return 0, io.EOF
	}
	n := copy(p, g.text[g.at:min(g.size, g.at+1+g.random.IntN(200))])
	g.at += n
	return n, nil
}

// readInCuts varies the limits, and often starts again from the stored cursor.
func readInCuts(t *testing.T, in *Input, text string, random *rand.Rand) *result {
	t.Helper()
	out, source := &result{}, &growing{text: text, random: random}
	origin := Origin{Name: "f", Stored: random.IntN(2) == 0}
	reader := in.NewReader(source, Cursor{}, origin)
	var taken []byte
	for {
		limit := plugins.Limit{Bytes: 1 + random.IntN(1<<random.IntN(10)), Rows: max(0, random.IntN(8)-4)}
		piece, err := reader.Next(limit, source.size == len(text))
		switch {
		case errors.Is(err, io.EOF) && source.size < len(text):
			source.size = min(len(text), source.size+random.IntN(1<<random.IntN(10)))
			continue
		case errors.Is(err, io.EOF):
			if string(taken) != text {
				t.Fatalf("the pieces hold %q of %q", taken, text)
			}
			return out
		case err != nil:
			out.err = err
			return out
		}
		had := len(out.rows)
		if err := errors.Join(piece.Decode(&result{}), piece.Decode(out)); err != nil {
			t.Fatal(err)
		}
		rows := len(out.rows) - had
		// Records of a container's two streams may overlap, and then cannot be parted.
		isOver := limit.Rows > 0 && piece.Rows() > limit.Rows || rows > 1 && piece.Size() > limit.Bytes
		if rows > piece.Rows() || isOver && !bytes.Contains(piece.Bytes(), []byte("stdout")) && !bytes.Contains(piece.Bytes(), []byte("stderr")) {
			t.Fatalf("%q has %d rows of %d under %+v", piece.Bytes(), rows, piece.Rows(), limit)
		}
		taken = append(taken, piece.Bytes()...)
		piece.Release()
		if random.IntN(3) == 0 {
			cursor, rest, err := ParseCursor(reader.Cursor().Append(nil))
			if err != nil || len(rest) > 0 || cursor.Offset != int64(len(taken)) {
				t.Fatalf("cursor %+v after %d bytes: %v", cursor, len(taken), err)
			}
			reader.Close()
			source.at, reader = len(taken), in.NewReader(source, cursor, origin)
		}
	}
}

func TestAnyCutGivesTheSameRows(t *testing.T) {
	cells := []string{"x,1\n", "\"a\nb\",2\r\n", "\"q\"\"\",3\n", ",", "\"", "\"", " ", "y", "7", strings.Repeat("z", 45)}
	for _, c := range []struct {
		options, start string
		parts          []string
	}{
		{"format: lines, fields: {line: string, at: {meta: offset}}", "\ufeff", []string{"abc", "\"", "é", "\xff"}},
		{"format: csv, fields: {name: string, age: int, at: {meta: offset}}", "\ufeffTitle\r\n\nname,age\r\n", cells},
		{people + ", header: false", "sep=,\n", cells},
		{people + `, comment: y, quote: '"'`, "y,\"\nname,age\n", cells},
		{people + ", quote: none", "# x,age,name\nname,age\n", cells},
		{events, "", []string{"{\"id\":1}\n", "{\"user\":{\"id\":\"a\\n\"}}\r\n", "{\"id\":\"x\"}\n", "{", " "}},
	} {
		for _, most := range []string{"20", "1MiB"} {
			in := mustInput(t, c.options+", max_record_bytes: "+most)
			parts := slices.Concat(c.parts, []string{"\n", "\r\n", "\r"})
			for seed := range uint64(250) {
				random := rand.New(rand.NewPCG(seed, 0))
				text := c.start
				for range random.IntN(120) {
					text += parts[random.IntN(len(parts))]
				}
				want, got := readAll(in, text), readInCuts(t, in, text, random)
				if !slices.Equal(got.rows, want.rows) || got.messages() != want.messages() {
					t.Fatalf("seed %d, %s, %q:\n got %v\nwant %v", seed, c.options, text, got, want)
				}
			}
		}
	}
}

func TestManyPiecesAndALongRecord(t *testing.T) {
	var text strings.Builder
	var want []string
	text.WriteString("name,age\n")
	for i := range 30000 {
		name := "a\nb\"" + strings.Repeat("c", i%20)
		if i == 20000 {
			name = strings.Repeat(name, 400000)
		}
		fmt.Fprintf(&text, "\"%s\",%d\n", strings.ReplaceAll(name, `"`, `""`), i)
		want = append(want, fmt.Sprintf("[%q,%d]", name, i))
	}
	got := readAll(mustInput(t, people), text.String()+"x,y\n")
	if where := fmt.Sprintf("f:%d: ", strings.Count(text.String(), "\n")+1); !slices.Equal(got.rows, want) || !strings.HasPrefix(got.messages(), where) {
		t.Errorf("%d rows, and %q instead of %q", len(got.rows), got.messages(), where)
	}
}

func TestStoredCutsIgnoreShortReads(t *testing.T) {
	in, text := mustInput(t, ""), strings.Repeat("some words\r\n", 100)
	sizes := func(source io.Reader) (sizes []int) {
		reader := in.NewReader(source, Cursor{}, Origin{Stored: true})
		for {
			piece, err := reader.Next(plugins.Limit{Bytes: 119}, true)
			if err != nil {
				return sizes
			}
			sizes = append(sizes, piece.Size())
		}
	}
	if whole, short := sizes(strings.NewReader(text)), sizes(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(whole, short) || whole[0] != 108 {
		t.Errorf("cuts are %v and %v", whole, short)
	}
}

// endless gives one byte for ever, and counts them.
type endless struct{ given int }

func (e *endless) Read(p []byte) (int, error) {
	e.given += len(p)
	return copy(p, bytes.Repeat([]byte{'x'}, len(p))), nil
}

func TestEndlessRecordIsRefusedEarly(t *testing.T) {
	source, out := &endless{}, &result{}
	piece, err := mustInput(t, "max_record_bytes: 1MiB").NewReader(source, Cursor{}, Origin{}).Next(plugins.Limit{}, true)
	if err != nil || piece.Decode(out) != nil || len(out.bad) != 1 || source.given > 2<<20 {
		t.Errorf("after %d bytes: %v, %v", source.given, err, out.bad)
	}
}

func TestWholeRecordsDoNotWait(t *testing.T) {
	pipe, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	go func() { _, _ = writer.Write([]byte("a\n")) }()
	in := mustInput(t, "")
	piece, err := in.NewReader(in.Transcode(pipe), Cursor{}, Origin{}).Next(plugins.Limit{}, true)
	if err != nil || string(piece.Bytes()) != "a\n" {
		t.Errorf("got %v, %v", piece, err)
	}
}

func TestSourceErrorFollowsWholeRecords(t *testing.T) {
	source, out := io.MultiReader(strings.NewReader("a\nhal"), iotest.ErrReader(io.ErrUnexpectedEOF)), &result{}
	err := drain(mustInput(t, "").NewReader(source, Cursor{}, Origin{Stored: true}), out)
	if !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(out.rows, []string{`["a"]`}) {
		t.Errorf("got %v, %v", out.rows, err)
	}
}

func TestResumeWithAnAddedField(t *testing.T) {
	first := mustInput(t, "format: csv, fields: {age: int}").NewReader(strings.NewReader("age;name\n31;Ann\n"), Cursor{}, Origin{})
	if _, err := first.Next(plugins.Limit{}, true); err != nil {
		t.Fatal(err)
	}
	out := &result{}
	err := drain(mustInput(t, people).NewReader(strings.NewReader("4;Bob\n"), first.Cursor(), Origin{}), out)
	if err != nil || !slices.Equal(out.rows, []string{`["Bob",4]`}) {
		t.Errorf("got %v, %v", out.rows, err)
	}
}

func TestGrowingFileWithOtherHeadingsStops(t *testing.T) {
	reader := mustInput(t, people).NewReader(strings.NewReader("who,age\nAnn,31\n"), Cursor{}, Origin{Stored: true})
	if _, err := reader.Next(plugins.Limit{}, false); err == nil || !strings.Contains(err.Error(), `heading "name"`) {
		t.Errorf("got %v", err)
	}
}
