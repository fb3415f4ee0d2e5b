package cmd

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// buildPluginsExample builds a copy of examples/plugins as its main.go says to. In a
// workspace it takes its libraries from our go.mod, whatever that holds.
func buildPluginsExample(t *testing.T) (dir string) {
	dir = t.TempDir()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	sources, _ := filepath.Glob("../examples/plugins/*.go") // the pattern is sound
	for _, path := range append(sources, "../examples/plugins/go.mod", "../examples/plugins/topology.yaml", "../examples/plugins/topology_test.yaml") {
		content, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"mod", "edit", "-replace", "tridentctl=" + root}, {"work", "init", ".", root}, {"build", "-mod=readonly", "-ldflags=-s"}} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = dir
		command.Env = append(command.Environ(), "GOWORK="+filepath.Join(dir, "go.work"))
		if said, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, said)
		}
	}
	return dir
}

func TestPluginsExample(t *testing.T) {
	t.Parallel()
	dir := buildPluginsExample(t)
	dice := filepath.Join(dir, "dice")
	output(t, dir, dice, "validate", "--strict", "topology.yaml")
	output(t, dir, dice, "test", "topology_test.yaml")
	for _, name := range []string{"dice", "factors", "spread", "folder", "ltsv"} {
		if listed := output(t, dir, dice, "plugins"); !strings.Contains(listed, name) {
			t.Errorf("plugins does not list %s:\n%s", name, listed)
		}
	}
	if plan := output(t, dir, dice, "plan", "topology.yaml"); !strings.Contains(plan, " PartitionedTridentSpoutExecutor") {
		t.Errorf("the spout is not partitioned:\n%s", plan)
	}
	for function, want := range map[string]string{
		"{type: factors, input: [player]}":                          "factors takes one int",
		"{type: factors, input: [score], output: {p: string}}":      `field "p" is an int`,
		"{type: factors, input: [score], output: {p: int, q: int}}": "one entry for each",
	} {
		topology := fmt.Sprintf("{spouts: {d: {type: dice, players: a, throws: 1}}, streams: {s: {from: d, operations: [function: %s]}}}", function)
		if err := os.WriteFile(filepath.Join(dir, "wrong.yaml"), []byte(topology), 0o644); err != nil {
			t.Fatal(err)
		}
		if said, err := exec.Command(dice, "validate", filepath.Join(dir, "wrong.yaml")).CombinedOutput(); err == nil || !strings.Contains(string(said), want) {
			t.Errorf("%s gave %v, want %q:\n%s", function, err, want, said)
		}
	}

	for name, content := range map[string]string{
		"log.ltsv": "status:200\tpath:/a:b\n\npath:/c\n",
		"log.yaml": "{spouts: {log: {type: file, path: log.ltsv, fields: {path: string, status: int}}}, streams: {s: {from: log, operations: [sink: stdout]}}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := output(t, dir, dice, "run", "log.yaml", "--ephemeral"), `{"path":"/a:b","status":200}`+"\n"+`{"path":"/c","status":null}`+"\n"; got != want {
		t.Errorf("the format read\n%s\nwant\n%s", got, want)
	}
	if schema := output(t, dir, dice, "schema"); !strings.Contains(schema, `"ltsv"`) {
		t.Error("the schema lacks the format")
	}

	// The second run resumes from stored positions and a stored aggregate.
	output(t, dir, dice, "run", "topology.yaml")
	resumed := output(t, dir, dice, "run", "topology.yaml", "--set", "THROWS=2500", "--dump", "players")
	if want := summariseThrows(t, filepath.Join(dir, "out")); resumed != want {
		t.Errorf("the state is\n%s\nbut the sink's files give\n%s", resumed, want)
	}
	if whole := output(t, dir, dice, "run", "topology.yaml", "--set", "THROWS=2500", "--dump", "players", "--state-dir", "other"); whole != resumed {
		t.Errorf("two runs gave\n%s\nand one gave\n%s", resumed, whole)
	}
}

func summariseThrows(t *testing.T, folder string) (summary string) {
	factors := map[string][]int{}
	paths, _ := filepath.Glob(filepath.Join(folder, "*")) // no rows fail the test
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		for line := range strings.Lines(string(content)) {
			var row struct {
				Player        string
				Score, Factor int
			}
			if err := json.Unmarshal([]byte(line), &row); err != nil || row.Score%row.Factor != 0 {
				t.Fatalf("%s has %s: %v", path, line, err)
			}
			factors[row.Player] = append(factors[row.Player], row.Factor)
		}
	}
	for _, player := range []string{"ann", "bob"} {
		all := factors[player]
		if len(all) < 2500 {
			t.Fatalf("%s has %d factors", player, len(all))
		}
		summary += fmt.Sprintf(`{"player":%q,"factors":%d,"spread":%d}`+"\n", player, len(all), slices.Max(all)-slices.Min(all))
	}
	return summary
}
