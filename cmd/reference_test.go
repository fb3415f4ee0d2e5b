package cmd

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"tridentctl/cmd/internal/reference"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/topology"
)

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../docs/reference/keys.md"
	want := reference.Markdown(topology.Describe(plugins.NewRegistry(builtIn()...)))
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s differs from the declarations; run make reference (%v)", path, err)
	}
}

func compileSchema(t *testing.T) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(output(t, ".", "tridentctl", "schema")))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("topology.schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("topology.schema.json")
}

// checkAgainst reads YAML as an editor does, by YAML's own types.
func checkAgainst(t *testing.T, schema *jsonschema.Schema, source []byte) error {
	t.Helper()
	var tree any
	if err := yaml.Unmarshal(source, &tree); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(tree)
	if err == nil {
		tree, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(tree)
}

func TestSchemaAcceptsEveryExample(t *testing.T) {
	schema := compileSchema(t)
	for _, pattern := range []string{
		"../examples/*/*.yaml", "../testdata/conformance/plans/*.yaml", "../testdata/conformance/results/*.yaml", "internal/starter/templates/*/*.yaml",
	} {
		eachFile(t, pattern, func(t *testing.T, path string, source []byte) {
			if strings.HasSuffix(path, "_test.yaml") || filepath.Base(filepath.Dir(path)) == "plugins" { // which has types of its own
				return
			}
			if err := checkAgainst(t, schema, source); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSchemaAcceptsWhatTheLoaderIsEasyAbout(t *testing.T) {
	err := checkAgainst(t, compileSchema(t), []byte(`
x-file: &file {type: file, path: a.csv, follow: yes, settle: 0, max_record_bytes: 1 MiB}
batch: {pending: "${PENDING:-2}", interval: 1d12h}
spouts:
  a: {<<: *file, fields: {a: "${TYPE}"}, parallelism: 1_0}
  b: {type: "${KIND}", anything: 1}
states: {s: , t: {type: file}}
streams:
  u: {from: a, operations: [shuffle, shuffle: , filter: true, each: {b: 1}, group_by: a]}
  v: {from: a, operations: }
`))
	if err != nil {
		t.Error(err)
	}
}

// Each key of each example is misspelt in turn. Where the loader knows no such key, nor may the schema.
func TestSchemaRejectsMisspeltKeys(t *testing.T) {
	schema, registry := compileSchema(t), plugins.NewRegistry(builtIn()...)
	eachFile(t, "../examples/*/topology.yaml", func(t *testing.T, path string, source []byte) {
		var root yaml.Node
		if err := yaml.Unmarshal(source, &root); err != nil {
			t.Fatal(err)
		}
		refused := 0
		for _, key := range keysUnder(&root) {
			key.Value += "zz"
			misspelt, _ := yaml.Marshal(&root)
			_, diagnostics := topology.Load(path, misspelt, topology.Options{Registry: registry})
			if slices.ContainsFunc(diagnostics, func(d config.Diagnostic) bool {
				return d.Rule == "unknown-key" || strings.HasPrefix(d.Message, "unknown operation")
			}) {
				if refused++; checkAgainst(t, schema, misspelt) == nil {
					t.Errorf("the schema accepts %s on line %d", key.Value, key.Line)
				}
			}
			key.Value = strings.TrimSuffix(key.Value, "zz")
		}
		if refused == 0 {
			t.Error("the loader refused no key")
		}
	})
}

func keysUnder(node *yaml.Node) (keys []*yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<" {
			keys = append(keys, child)
		}
		keys = append(keys, keysUnder(child)...)
	}
	return keys
}
