package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/objects"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/tuple"
)

// Table is a read-only state that holds the rows of a file.
var Table = plugins.StateType{
	Declaration: plugins.Declaration{
		Name: "table",
		Doc:  "A read-only file, loaded again between batches when it changes. Keys may repeat.",
		Options: slices.Concat([]config.Field{
			{Name: "path", Shape: config.Path, Required: true, Doc: "The file, local or under s3://. A .gz, .zst, .bz2 or .xz file is decompressed."},
			{Name: "key", Shape: config.ListOf(config.String), Required: true, Doc: "The fields that rows are looked up by."},
		}, format.InputOptions),
	},
	Configure: configureTable,
}

// tableReadBytes spares a table in object storage many small requests.
const tableReadBytes = 4 << 20

type table struct {
	path  string
	input *format.Input
	key   []int
}

func configureTable(def config.Value) plugins.State {
	path := def.Get("path").Path()
	checkInputPath(def, def.Get("path"))
	input := format.NewInput(def, compression.Trim(path), nil)
	if input == nil {
		return nil
	}
	key, valid := readKey(def.Get("key"), input.Schema())
	if !valid {
		return nil
	}
	if !objectstore.IsURL(def.Get("path").Text()) {
		return &table{path: path, input: input, key: key}
	}
	u, _ := objects.ReadURL(def.Get("path"))
	return &objectTable{table{path: u.String(), input: input, key: key}, &objects.Watched{URL: u}}
}

func readKey(list config.Value, schema tuple.Schema) (key []int, valid bool) {
	if list.IsSet() && list.IsValid() && len(list.Items()) == 0 {
		list.Errorf("key names no field")
	}
	for _, item := range list.Items() {
		switch i := schema.Index(item.Text()); {
		case !item.IsValid():
		case i < 0:
			item.Errorf("unknown field %q%s", item.Text(), config.Suggest(item.Text(), schema.Names()))
		case slices.Contains(key, i):
			item.Errorf("field %q is in the key twice", item.Text())
		default:
			key = append(key, i)
		}
	}
	return key, len(key) > 0 && len(key) == len(list.Items())
}

func (t *table) Schema() tuple.Schema { return t.input.Schema() }
func (t *table) Key() []int           { return t.key }

func (t *table) Version() (string, error) {
	status, err := disk.Stat(t.path)
	if disk.IsAbsent(err) && strings.Contains(t.path, "*") {
		return "", fmt.Errorf("%w; a table is one file, so for several, store the tuples of a file spout with partition_persist, and query that state", err)
	} else if err != nil {
		return "", err
	}
	return fmt.Sprint(status.Stamp), nil
}

func (t *table) Load(ctx context.Context, out plugins.Collector) error {
	d, err := disk.Open(t.path)
	if err != nil {
		return err
	}
	defer d.Close()
	status, err := d.Stat()
	if err != nil {
		return err
	}
	if !status.Regular {
		return fmt.Errorf("%s is not a regular file", t.path)
	}
	return t.decode(ctx, io.NewSectionReader(d, 0, status.Stamp.Size), time.Unix(0, status.Stamp.Modified), out)
}

// objectTable is a table whose file is in object storage.
type objectTable struct {
	table
	object *objects.Watched
}

func (t *objectTable) Version() (string, error) { return t.object.Version() }

func (t *objectTable) Load(ctx context.Context, out plugins.Collector) error {
	file, modified := t.object.Open(ctx, t.input)
	return t.decode(ctx, file, modified, out)
}

func (t *table) decode(ctx context.Context, file *io.SectionReader, modified time.Time, out plugins.Collector) error {
	if file.Size() == 0 && t.input.NeedsIndex() {
		return fmt.Errorf("%s is empty, so it is not a whole file of its format", t.path)
	}
	text, err := content.Open(file, t.path, file.Size(), compression.Of(t.path), t.input)
	if err != nil {
		return err
	}
	defer text.Free()
	if text.Index != nil {
		text.Index.ReadBytes = tableReadBytes
	}
	reader := t.input.NewReader(text, format.Cursor{}, format.Origin{
		Name: t.path, Stored: true, Index: text.Index, Modified: modified,
	})
	defer reader.Close()
	for {
		piece, err := reader.Next(plugins.Limit{}, true)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		err = piece.Decode(out)
		piece.Release()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
}
