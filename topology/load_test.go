package topology_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

func TestEveryWayOfSavingGivesTheSameResult(t *testing.T) {
	inUTF16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	const clean = "spouts:\n  é: {type: sequence}\n\nstreams:\n  # all\n  s:\n    from: é\n    operations:\n" +
		"      - filter: >\n          n > 1 &&\n          n < 9\n      - parallelism: 2\n      - shuffle\n      - parallelism: 3\n      - sink: stdout\n"
	result := func(source string) string {
		plan, diagnostics := load(source)
		if plan == nil {
			return show(diagnostics)
		}
		return show(diagnostics) + render(t, plan, "json")
	}
	for name, save := range map[string]func(string) string{
		"BOM":              func(text string) string { return "\ufeff" + text },
		"UTF-16LE":         inUTF16(unicode.LittleEndian),
		"UTF-16BE":         inUTF16(unicode.BigEndian),
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CRCRLF":           strings.NewReplacer("\n", "\r\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"no last break":    strings.TrimSpace,
		"trailing blanks":  strings.NewReplacer("\n", " \t\n").Replace,
		"tab for comments": strings.NewReplacer("  #", "\t#").Replace,
		"no-break spaces":  strings.NewReplacer("  ", "\u00a0 ", ": ", ":\u00a0", "- ", "-\u00a0", "{type: ", "{type: ").Replace,
		"end of document":  func(text string) string { return text + "...\n---\n" },
	} {
		if got, want := result(save(clean)), result(clean); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
	for source, want := range map[string]string{"a: \xe9": "t.yaml:1:4: error: the file is not UTF-8", "a: \x1b": "t.yaml:1:4: error: YAML does not allow"} {
		if got := result(source); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s", source, got)
		}
	}
}

func TestUnsetVariableStopsOnlyARun(t *testing.T) {
	const source = oneStream + "    - filter: n > ${LEAST}\n    - sink: stdout\n"
	if !mustLoad(t, source).Partial {
		t.Error("the plan claims to be whole")
	}
	plan, diagnostics := topology.Load("t.yaml", []byte(source), topology.Options{Registry: builtins, ToRun: true})
	if plan != nil || len(diagnostics) != 1 || diagnostics[0].Rule != "unset-variable" {
		t.Errorf("got:\n%s", show(diagnostics))
	}
}

// Whichever value is a variable that is not set, the topology still validates.
func TestAnyValueMayBeUnset(t *testing.T) {
	for _, path := range conformanceCases(t)[:12] {
		source, _, _ := strings.Cut(read(t, path), "\nx-")
		lines := strings.Split(source, "\n")
		for i, line := range lines {
			key, value, found := strings.Cut(line, ": ")
			if !found || strings.ContainsAny(key+value, "{[") {
				continue
			}
			lines[i] = key + ": ${UNSET}"
			if plan, diagnostics := load(strings.Join(lines, "\n")); plan == nil {
				t.Errorf("%s:%d:\n%s", path, i+1, show(diagnostics))
			}
			lines[i] = line
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, path := range append(archives(f, "diagnostics"), archives(f, "plans")...) {
		for _, c := range casesOf(txtar.Parse([]byte(read(f, path)))) {
			f.Add(c.source)
		}
	}
	examples, err := filepath.Glob("../examples/*/topology.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range append(examples, conformanceCases(f)[:20]...) {
		source, _, _ := strings.Cut(read(f, path), "\nx-")
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		plan, diagnostics := load(source)
		if (plan == nil) != config.HasErrors(diagnostics) {
			t.Fatalf("there must be a plan exactly if there is no error:\n%s", show(diagnostics))
		}
		for _, d := range diagnostics {
			if d.Line < 1 || d.Column < 1 || d.Message == "" || strings.ContainsAny(d.String(), "\x1b\r") {
				t.Fatalf("malformed: %#v", d)
			}
		}
		if plan != nil {
			for _, format := range topology.Formats {
				render(t, plan, format)
			}
		}
	})
}
