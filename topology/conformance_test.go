package topology_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gopkg.in/yaml.v3"

	"tridentctl/plugins/config"
)

func conformanceCases(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("../testdata/conformance/*/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return paths
}

// stormPlan is the members of a plan that Storm's is compared on.
type stormPlan struct {
	Groups []map[string]any `yaml:"batch_groups"`
	Spouts []map[string]any
	Bolts  []struct {
		ID          string
		Parallelism int
		Commits     []string
		Inputs      []map[string]any
	}
}

func TestPlansAreStorms(t *testing.T) {
	rules := map[string]string{"drpc joined with a batch spout": "drpc", "parallelism conflict": "parallelism"}
	for _, path := range conformanceCases(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source := read(t, path)
			var want struct {
				Plan    *stormPlan `yaml:"x-plan"`
				Refused string     `yaml:"x-refused"`
			}
			if err := yaml.Unmarshal([]byte(source), &want); err != nil {
				t.Fatal(err)
			}
			if want.Refused != "" {
				plan, diagnostics := load(source)
				errs := slices.DeleteFunc(diagnostics, func(d config.Diagnostic) bool { return d.Severity != config.Error })
				if plan != nil || len(errs) != 1 || errs[0].Rule != rules[want.Refused] {
					t.Fatalf("want one error for %q, got:\n%s", want.Refused, show(errs))
				}
				return
			}
			plan := mustLoad(t, source)
			if plan.Partial {
				t.Error("the plan is partial")
			}
			var got stormPlan
			if err := yaml.Unmarshal([]byte(render(t, plan, "json")), &got); err != nil {
				t.Fatal(err)
			}
			if want.Plan != nil && !reflect.DeepEqual(got, *want.Plan) {
				t.Errorf("got  %v\nwant %v", got, *want.Plan)
			}
		})
	}
}
