// Package exec runs spouts and functions that speak Storm's multilang protocol.
package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
)

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{spoutType, functionType} }

const (
	defaultStream = "default"
	// leastStartTime gives an interpreter time to start, however short the timeout for tuples.
	leastStartTime = 10 * time.Second
)

var programOptions = []config.Field{
	{Name: "command", Shape: config.ListOf(config.String), Required: true,
		Doc: "The program and its arguments. It runs in the topology's folder, without a shell."},
	{Name: "env", Shape: config.MapOf(config.String), Secret: true, Doc: "Variables to add to the program's environment."},
	{Name: "conf", Shape: config.MapOf(config.Raw), Doc: "The Storm configuration that the program is given in the handshake."},
	{Name: "stream", Shape: config.String, Default: defaultStream,
		Doc: "Which of the program's output streams to read. Tuples on any other are dropped, with a warning."},
	{Name: "timeout", Shape: config.Duration, Default: "30s", Doc: "How long the program may take over one tuple or command."},
}

// program is a checked multilang component.
type program struct {
	command   []string
	dir       string
	env       []string
	conf      map[string]json.RawMessage
	stream    string
	fields    *format.Fields // of what it emits
	timeout   time.Duration
	startTime time.Duration
}

// readProgram returns nil if the fields are not known.
func readProgram(def, fields config.Value) *program {
	p := &program{
		command: readCommand(def.Get("command")), dir: def.Dir(), stream: def.Get("stream").Text(),
		fields: format.NewFieldsAt(fields), timeout: def.Get("timeout").Duration(),
	}
	p.startTime = max(p.timeout, leastStartTime)
	if p.timeout == 0 {
		def.Get("timeout").Errorf("the timeout must be more than 0")
	}
	for _, e := range def.Get("env").Entries() {
		if name := e.Key.Text(); name == "" || strings.Contains(name, "=") {
			e.Key.Errorf("the name of a variable cannot be empty or hold =")
		}
		p.env = append(p.env, e.Key.Text()+"="+e.Value.Text())
	}
	p.conf = map[string]json.RawMessage{
		"topology.name":                 []byte(`"tridentctl"`),
		"topology.message.timeout.secs": fmt.Append(nil, int64(max(p.timeout/time.Second, 1))),
	}
	for _, e := range def.Get("conf").Entries() {
		p.conf[e.Key.Text()] = e.Value.JSON()
	}
	if p.fields == nil {
		return nil
	}
	return p
}

func readCommand(v config.Value) []string {
	command := v.Texts()
	switch isScalar := v.Written() != ""; {
	case len(command) == 0 || command[0] == "" && v.Items()[0].IsValid():
		v.Errorf("command needs a program, as in [python3, split.py]")
	case isScalar && strings.Contains(command[0], " ") && !strings.Contains(v.Written(), "${"):
		v.Report(config.Diagnostic{
			Message: "no shell splits the command, so write it as a list",
			Hint:    "for example, command: [python3, split.py]",
		})
	}
	return command
}

// confNumber returns a number of `conf` that the engine's side acts on, or 0.
func confNumber(def config.Value, key string) float64 {
	v := def.Get("conf").Get(key)
	if !v.IsSet() || v.IsNull() {
		return 0
	}
	v = v.As(config.Float)
	if v.Float() < 0.001 || v.Float() > 1e9 {
		v.Errorf("%s must be from 0.001 to 1000000000", key)
		return 0
	}
	return v.Float()
}

// find returns the absolute path of the program.
func (p *program) find() (string, error) {
	name := p.command[0]
	beside, err := filepath.Abs(filepath.Join(p.dir, name))
	if err != nil {
		return "", err
	}
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = beside
	}
	path, err := exec.LookPath(name)
	if err == nil {
		return path, nil
	}
	hint := ""
	switch _, absent := os.Stat(beside); {
	case errors.Is(err, os.ErrPermission):
		hint = "; make it executable, or name its interpreter first"
	case absent == nil:
		hint = fmt.Sprintf("; for the file beside the topology, write ./%s or name its interpreter first", name)
	case strings.Contains(p.command[0], " "):
		word, _, _ := strings.Cut(p.command[0], " ") // the rest may hold a password
		return "", fmt.Errorf("cannot run %q: no shell splits the command, so make each argument an item of the list", word+" ...")
	}
	return "", fmt.Errorf("cannot run %q: %w%s", p.command[0], errors.Unwrap(err), hint)
}

// checkInterval returns how often the timeout is checked. Counting checks, rather than
// reading the clock, does not blame the program for time that we spent suspended.
func (p *program) checkInterval() time.Duration {
	return min(max(p.timeout/4, time.Millisecond), time.Second)
}
