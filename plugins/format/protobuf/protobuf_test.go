package protobuf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

const order = "schema: testdata/shop/order.proto, message: Order, "

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func orderType(t testing.TB) protoreflect.MessageDescriptor {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{"testdata"}})}
	files, err := compiler.Compile(t.Context(), "shop/order.proto")
	must(t, err)
	return files[0].Messages().ByName("Order")
}

// encode has Google's library write messages from their text format, and joins them.
func encode(t testing.TB, d protoreflect.MessageDescriptor, texts ...string) []byte {
	data := []byte{}
	for _, text := range texts {
		m := dynamicpb.NewMessage(d)
		must(t, prototext.Unmarshal([]byte(text), m))
		var err error
		data, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend(data, m)
		must(t, err)
	}
	return data
}

type messages [][]byte

func (m messages) Values() [][]byte                         { return m }
func (m messages) Where(int) string                         { return "m" }
func (messages) AppendMeta(*tuple.Vector, string, []uint32) {}

func configure(options string) (*format.MessageInput, []string) {
	return plugintest.Configure(format.MessageInputOptions, func(def config.Value) *format.MessageInput {
		return format.NewMessageInput(def, nil)
	}, "{format: protobuf, "+options+"}")
}

func input(t testing.TB, options string) *format.MessageInput {
	t.Helper()
	in, mistakes := configure(options)
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return in
}

// expect checks phrases of the rows, and then of the bad records.
func expect(t *testing.T, options string, values messages, want ...string) {
	t.Helper()
	var out plugintest.Collector
	must(t, input(t, options).Decode(values, nil, &out))
	got := out.Rows
	for _, bad := range out.Bad {
		got = append(got, bad.Error())
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("%s: got\n%s\nwant\n%s", options, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func schemaFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "a.proto")
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return fmt.Sprintf("schema: %q, ", path)
}

func TestValues(t *testing.T) {
	d := orderType(t)
	for _, c := range [][3]string{ // a bar joins messages, which merges them
		{"id: int, name: string, status: string, note: string, sizes: list, tags: json, at: time", "", `[0,"","NEW",null,[],{},null]`},
		{"id: int, small: int, delta: int, count: int, fixed: int", "id: -1 small: -2 delta: -3 count: 4294967295 fixed: -5", `[-1,-2,-3,4294967295,-5]`},
		{"big: {type: decimal, scale: 0}", "big: 18446744073709551615", `[18446744073709551615]`},
		{"big: int", "big: 18446744073709551615", `cannot read "18446744073709551615" as int`},
		{"unit_price: float, unitPrice: float, ratio: string, paid: bool, raw: bytes", `unit_price: 0.1 ratio: 0.1 paid: true raw: "\377"`, `[0.1,0.1,"0.1",true,"/w=="]`},
		{"status: string, n: {type: int, from: status}, j: {type: json, from: status}", "status: PAID", `["PAID",1,"PAID"]`},
		{"status: string", "status: 7", `["7"]`},
		{"note: string, weight: int", `note: "" weight {}`, `["",0]`},
		{"at: time", "at {seconds: -1 nanos: 5}", `["1969-12-31T23:59:59.000000005Z"]`},
		{"at: string", "at {seconds: 253402300799}", `["9999-12-31T23:59:59Z"]`},
		{"at: time", "at {seconds: 1767225600000}", "outside the years"},
		{"took: string, extra: json", `took {seconds: 1 nanos: 500000000} extra {fields {key: "a" value {number_value: 1}}}`, `["1.500s",{"a":1}]`},
		{"city: {type: string, from: to.city}, to: json", "", `[null,null]`},
		{"city: {type: string, from: to.city}, to: json", `to {city: "Oslo"}|to {floor: 2}`, `["Oslo",{"city":"Oslo","floor":2}]`},
		{"card: string, cash: json, id: int", `id: 1 cash {floor: 1}|card: "c" id: 2`, `["c",null,2]`},
		{"cash: json", `cash {floor: 1}|card: "c"|cash {city: "R"}`, `[{"city":"R","floor":0}]`},
		{`sizes: list, third: {type: int, from: "sizes[2]"}`, "sizes: [1, -2]|id: 1|sizes: 3", `[[1,-2,3],3]`},
		{`stops: list, c: {type: string, from: "stops[1].city"}`, `stops {} stops {city: "R"}`, `[[{"city":"","floor":0},{"city":"R","floor":0}],"R"]`},
		{"tags: json, k: {type: int, from: tags.k}", `tags {key: "k" value: 1} tags {key: "z"}|tags {key: "k" value: 2}`, `[{"k":2,"z":0},2]`},
		{"n: {type: int, from: next.next.id}", "next {next {id: 3}}", `[3]`},
		{"to: string", "to {}", "needs a field of type json or list"},
	} {
		expect(t, order+"fields: {"+c[0]+"}", messages{encode(t, d, strings.Split(c[1], "|")...)}, c[2])
	}
}

func TestProto2(t *testing.T) {
	schema := schemaFile(t, `syntax = "proto2"; message M {
		required int32 a = 1; optional sint32 b = 2 [default = -7]; optional string c = 3; optional group G = 4 { repeated int32 d = 5; } }`)
	expect(t, schema+"fields: {a: int, b: int, c: string, g: json}", messages{[]byte("\x08\x01\x23\x28\x02\x2a\x01\x03\x24"), {}},
		`[1,-7,null,{"d":[2,3]}]`, "lacks the required field M.a")
}

func TestBadMessages(t *testing.T) {
	deep := []byte{}
	for range 200 {
		deep = protowire.AppendBytes(protowire.AppendTag(nil, 100, protowire.BytesType), deep)
	}
	expect(t, order+"fields: {id: int, next: json}", messages{
		[]byte("\xf8\x01\x05\x08\x01"), nil, []byte("\x0a\x00"), []byte("\x12\xff\xff\xff\xff\x7f"), []byte("\x00\x00\x00\x00\x01\x00"), deep, []byte(`{"id":1}`),
	}, "[1,null]", "[null,null]", "its field 1 is not of type int64, as Order.id is", "unexpected EOF", "set `registry`", "nesting is deeper", "is not a shop.Order")
	expect(t, order+"max_record_bytes: 1KiB, fields: {stops: list}", messages{encode(t, orderType(t), strings.Repeat("stops {}", 99))}, "as JSON it is longer")
}

func TestMistakes(t *testing.T) {
	for options, want := range map[string]string{
		"":                                   "needs `schema`",
		"schema: none.proto,":                "no such file",
		"schema: testdata/shop/order.proto,": "set `message` to one of shop.Refund, shop.Order",
		"schema: testdata/shop/order.proto, message: shop.Ordre,":                  `did you mean "shop.Order"?`,
		schemaFile(t, "syntax = \"proto3\";\nmessage M { int32 a }"):               "a.proto:2:",
		schemaFile(t, `syntax = "proto3"; import "b.proto";`):                      "there is no b.proto",
		schemaFile(t, "\ufeffsyntax = \"proto3\";\r\nmessage M { int32 ids = 1;}"): `M has no member "id" for field "id"; did you mean "ids"?`,
	} {
		if _, mistakes := configure(options + " fields: {id: int}"); len(mistakes) != 1 || !strings.Contains(mistakes[0], want) {
			t.Errorf("%s gives %q, want %q", options, mistakes, want)
		}
	}
}

func TestRegistry(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	frame := func(subject, text string, references ...sr.SchemaReference) string {
		id, _, err := registry.RegisterSchema(subject, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3";` + text, References: references})
		must(t, err)
		return "\x00\x00\x00\x00" + string(rune(id))
	}
	frame("place", "package geo; message Place { string city = 1; }")
	first := frame("m", "message M { int32 id = 1; }")
	second := frame("m", `import "geo.proto"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
		message Other { message Inner { int32 id = 2; } }
		message M {
			int64 id = 1 [(confluent.field_meta) = {params: [{key: "connect.type", value: "int64"}]}];
			geo.Place to = 2; confluent.type.Decimal price = 3; repeated .M.TagsEntry tags = 4;
			message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; }
		}`, sr.SchemaReference{Name: "geo.proto", Subject: "place", Version: 1})
	values := messages{
		[]byte(first + "\x00\x08\x01"), []byte(second + "\x02\x02\x08\x02\x12\x03\x0a\x01R\x1a\x05\x0a\x01\xff\x18\x02\x22\x03\x0a\x01k"),
		[]byte(second + "\x04\x00\x00\x10\x03"), []byte(second + "\x02\x06"), []byte("\x08\x01"), []byte(first + "\x00"),
	}
	option := "registry: " + registry.URL() + ", "
	expect(t, option+"fields: {id: int, city: {type: string, from: to.city}, price: {type: decimal, scale: 2}, tags: json}", values,
		"[1,null,null,null]", `[2,"R",-0.01,{"k":0}]`, "[3,null,null,null]", "[0,null,null,null]", "names no message of that schema", "does not start with a zero byte")
	expect(t, option+schemaFile(t, `syntax = "proto3"; message M { int64 number = 1; }`)+"fields: {number: int}", values[:3], "[1]", "[2]", "is a Other.Inner, and not a M")
}

// write binds a sink to fields, and returns each row's message or why there is none.
func write(t *testing.T, options, fields string, rows ...[]string) (values messages, schema *schemaregistry.Schema, causes []string) {
	t.Helper()
	declared := input(t, "registry: http://localhost, fields: {"+fields+"}").Schema()
	chunk := tuple.NewChunk(declared)
	out, mistakes := plugintest.Configure(format.MessageOutputOptions, format.NewMessageOutput, "{format: protobuf, "+options+"}")
	binding, err := out.BindSchema(declared)
	if err != nil || len(mistakes) > 0 {
		return nil, nil, append(mistakes, fmt.Sprint(err))
	}
	for row, texts := range rows {
		chunk.AppendNilRow()
		for i, text := range texts {
			must(t, chunk.Columns[i].ParsePlain(row, []byte(text)))
		}
		if value, err := binding.Encode(nil, chunk, row); err != nil {
			causes = append(causes, err.Error())
		} else {
			values = append(values, value)
		}
	}
	return values, binding.Schema, causes
}

func TestGooglesLibraryReadsWhatIsWritten(t *testing.T) {
	d := orderType(t)
	values, _, causes := write(t, order, "id: int, small: int, delta: int, count: int, fixed: int, name: {type: decimal, scale: 2}, unitPrice: int, ratio: float, "+
		"paid: bool, raw: bytes, status: string, at: time, weight: int, to: json, sizes: list, tags: json",
		[]string{"-1", "-2", "-3", "4294967295", "-5", "1.5", "2", "0.5", "true", "/w==", "PAID", "1969-12-31T23:59:59.5Z", "0", `{"city":"R"}`, "[1,2]", `{"k":1}`})
	if len(causes) > 0 {
		t.Fatal(causes)
	}
	got, want := dynamicpb.NewMessage(d), dynamicpb.NewMessage(d)
	must(t, proto.Unmarshal(values[0], got))
	must(t, prototext.Unmarshal([]byte(`id: -1 small: -2 delta: -3 count: 4294967295 fixed: -5 name: "1.50" unit_price: 2 ratio: 0.5 paid: true raw: "\377"
		status: PAID at {seconds: -1 nanos: 500000000} weight {} to {city: "R"} sizes: [1, 2] tags {key: "k" value: 1}`), want))
	if !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for _, c := range [][]string{
		{"namme: string", `did you mean "name"?`},
		{"id: float", "cannot be written as int64"},
		{"at: int", "cannot be written as google.protobuf.Timestamp"},
		{"small: int", "out of range for int32", "2147483648"},
		{"delta: int", "out of range for sint32", "2147483648"},
		{"count: int", "out of range for uint32", "-1"},
		{"big: int", "out of range for uint64", "-1"},
		{"status: string", `no value "LOST"`, "LOST"},
		{"to: json", `unknown field "town"`, `{"town":1}`},
		{"card: string, cash: json", "oneof", "c", "{}"},
	} {
		if _, _, causes := write(t, order, c[0], c[2:]); len(causes) != 1 || !strings.Contains(causes[0], c[1]) {
			t.Errorf("%s gives %q, want %q", c[0], causes, c[1])
		}
	}
}

func TestASinkRegistersItsSchemaOrOneMadeFromItsFields(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	option := "registry: " + registry.URL() + ", "
	client, _ := plugintest.Configure([]config.Field{schemaregistry.Option}, schemaregistry.Read, "{"+option+"}")
	const fields = "id: int, at: time, name: {type: decimal, scale: 2}"
	for options, empty := range map[string]string{option: "[null,null,null]", option + order: "[0,null,null]"} {
		values, schema, _ := write(t, options, fields, []string{"0", "2026-01-01T00:00:00Z", "1.25"}, nil)
		id, err := client.Register(t.Context(), fmt.Sprint("subject", len(options)), *schema)
		must(t, err)
		for _, value := range values {
			schemaregistry.SetID(value, id)
		}
		expect(t, option+"fields: {"+fields+"}", values, `[0,"2026-01-01T00:00:00Z",1.25]`, empty)
	}
}

// FuzzMessage checks that whatever both read, we and Google's library read alike.
func FuzzMessage(f *testing.F) {
	d := orderType(f)
	seed := encode(f, d, `id: 1 delta: -3 to {floor: 2} stops {} sizes: [1, 2] tags {key: "k"} next {at {} extra {fields {key: "a" value {bool_value: true}}}}`, "to {} cash {}")
	f.Add(seed)
	for bit := range 8 * len(seed) {
		changed := slices.Clone(seed)
		changed[bit/8] ^= 1 << (bit % 8)
		f.Add(changed)
	}
	in := input(f, order+`fields: {id: int, delta: int, floor: {type: int, from: cash.floor}, sizes: list, to: json, stops: list, k: {type: int, from: tags.k}, next: json}`)
	f.Fuzz(func(t *testing.T, data []byte) {
		var raw, clean plugintest.Collector
		must(t, in.Decode(messages{append([]byte{}, data...)}, nil, &raw))
		m := dynamicpb.NewMessage(d)
		if len(raw.Rows) == 0 || proto.Unmarshal(data, m) != nil {
			return
		}
		m.Clear(d.Fields().ByName("next")) // whose maps may be in another order
		canonical, err := proto.Marshal(m)
		must(t, err)
		must(t, in.Decode(messages{append([]byte{}, canonical...)}, nil, &clean))
		if len(clean.Rows) != 1 || !strings.HasPrefix(raw.Rows[0], strings.TrimSuffix(clean.Rows[0], "null]")) {
			t.Errorf("got %q, and %q after the library", raw.Rows, clean.Rows)
		}
	})
}
