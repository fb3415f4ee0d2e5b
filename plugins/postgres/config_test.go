package postgres

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

const anyURL = `url: "postgres://127.0.0.1/db"`

func TestMistakesInADefinition(t *testing.T) {
	for yaml, want := range map[string]string{
		`{url: "mysql://u:hunter2@h/db", table: t, key: id, fields: {id: int}}`:              "must start with postgres:// or postgresql://",
		`{url: "host=h password=hunter2", table: t, key: id, fields: {id: int}}`:             "must start with",
		`{url: "postgres://u:a@hunter2@h/db", table: t, key: id, fields: {id: int}}`:         "write @ as %40",
		`{url: "postgres://u:1/hunter2@h/db", table: t, key: id, fields: {id: int}}`:         "ambiguous",
		`{url: "postgres://u:%hunter2@h/db", table: t, key: id, fields: {id: int}}`:          "ambiguous",
		`{` + anyURL + `, table: a.b.c, key: id, fields: {id: int}}`:                         "SCHEMA.TABLE",
		`{` + anyURL + `, table: a., key: id, fields: {id: int}}`:                            "cannot be empty",
		`{` + anyURL + `, table: ` + strings.Repeat("é", 32) + `, key: a, fields: {a: int}}`: "63 bytes",
		`{` + anyURL + `, table: t, key: ib, fields: {id: int}}`:                             `unknown field "ib"`,
		`{` + anyURL + `, table: t, key: [id, id], fields: {id: int}}`:                       "twice",
		`{` + anyURL + `, table: t, key: [], fields: {id: int}}`:                             "names no field",
		`{` + anyURL + `, table: t, key: at, fields: {at: {type: time, format: unix}}}`:      "format_time",
		`{` + anyURL + `, table: t, key: id, fields: {id: int}, timeout: 0s}`:                "more than 0",
	} {
		_, got := plugintest.Configure(stateType.Options, stateType.Configure, yaml)
		if len(got) != 1 || !strings.Contains(got[0], want) || strings.Contains(got[0], "hunter2") {
			t.Errorf("%s\n got %q\nwant %q", yaml, got, want)
		}
	}
}

func TestABadParameterShowsNoPassword(t *testing.T) {
	_, err := newPool("postgres://u:hunter2@127.0.0.1/db?sslmode=perhaps", time.Second)
	if err == nil || !strings.Contains(err.Error(), "sslmode") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func TestATableHasTheFieldsOfAllItsWriters(t *testing.T) {
	s := plugintest.Sink(t, sinkType, `{`+anyURL+`, table: 'a"b.c'}`).(*sink)
	for _, fields := range []tuple.Schema{
		{{Name: "x", Type: tuple.Nil}, {Name: `"; --`, Type: tuple.List}},
		{{Name: "at", Type: tuple.Time}, {Name: "x", Type: tuple.Int}},
	} {
		if _, err := s.Bind(fields); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := s.createStatement(), `CREATE TABLE IF NOT EXISTS "a""b"."c" ("x" bigint, """; --" jsonb, "at" timestamptz)`; got != want {
		t.Errorf("got %s", got)
	}
	for want, field := range map[string]tuple.Field{
		"int in another stream": {Name: "x", Type: tuple.String},
		"63 bytes":              {Name: strings.Repeat("x", 64), Type: tuple.Int},
	} {
		if _, err := s.Bind(tuple.Schema{field}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestListsBecomeArrayLiterals(t *testing.T) {
	for list, want := range map[string]string{
		`[]`:                       `{}`,
		`[1,null,"NULL","a\"\\,"]`: `{"1",NULL,"NULL","a\"\\,"}`,
		`[[1],[2]]`:                `{{"1"},{"2"}}`,
		`{}`:                       `"{}"`,
	} {
		if got := appendArray(nil, []byte(list), false); string(got) != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
}

func TestOnlyWhatMayPassIsRetried(t *testing.T) {
	for err, want := range map[error]bool{
		io.ErrUnexpectedEOF:                                                   true,
		&pgconn.PgError{Code: "57P03"}:                                        true, // starting up
		&pgconn.PgError{Code: "40P01"}:                                        true, // deadlock
		&pgconn.PgError{Code: "53300"}:                                        true, // too many connections
		&pgconn.PgError{Code: "25006"}:                                        true, // a standby
		&pgconn.PgError{Code: "28P01"}:                                        false,
		&pgconn.PgError{Code: "3D000"}:                                        false, // no such database
		&pgconn.PgError{Code: "42501"}:                                        false,
		&pgconn.PgError{Code: "08P01", Message: "SASL authentication failed"}: false,
		&pgconn.PgError{Code: "08P01", Message: "no such database: shop"}:     false,
		&pgconn.PgError{Code: "08P01", Message: "query_wait_timeout"}:         true,
		errors.New("server refused TLS connection"):                           false,
	} {
		if isOutage(err) != want {
			t.Errorf("%v: want %v", err, want)
		}
	}
}
