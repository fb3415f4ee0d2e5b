package exec

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// runTests is replaced where the integration tests need more.
var runTests = func(m *testing.M) { m.Run() }

// TestMain makes the test binary a multilang component when its arguments are `child NAME`.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "child" {
		runTests(m)
		return
	}
	p := &peer{in: bufio.NewReader(os.Stdin), args: os.Args[3:]}
	children[os.Args[2]](p)
	os.Exit(0)
}

// command returns the keys that run one of children.
func command(child string, args ...string) string {
	self, _ := os.Executable()
	list, _ := json.Marshal(append([]string{self, "child", child}, args...))
	return fmt.Sprintf("command: %s, env: {GORACE: atexit_sleep_ms=0, GREETING: hello}", list)
}

type object = map[string]any

// peer is the program's side of the protocol, written as storm.py does it.
type peer struct {
	in      *bufio.Reader
	args    []string
	setup   object
	pending []object
}

func (p *peer) read() (value any) {
	text := ""
	for {
		line, err := p.in.ReadString('\n')
		if err != nil {
			fmt.Fprintln(os.Stderr, "Read EOF from stdin")
			os.Exit(2)
		}
		if line == "end\n" {
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			if err := decoder.Decode(&value); err != nil {
				panic(err)
			}
			return value
		}
		text += line
	}
}

func (p *peer) next() (m object) {
	if len(p.pending) == 0 {
		return p.read().(object)
	}
	m, p.pending = p.pending[0], p.pending[1:]
	return m
}

func (p *peer) send(m object) {
	text, _ := json.Marshal(m)
	fmt.Printf("%s\nend\n", text)
}

func (p *peer) do(command string, id any) { p.send(object{"command": command, "id": id}) }

func (p *peer) emit(anchor any, values ...any) {
	m := object{"command": "emit", "tuple": values, "need_task_ids": false}
	if anchor != nil {
		m["anchors"] = []any{anchor}
	}
	p.send(m)
}

func (p *peer) taskIDs() []any {
	for {
		switch m := p.read().(type) {
		case []any:
			return m
		case object:
			p.pending = append(p.pending, m)
		}
	}
}

func (p *peer) shakeHands() {
	p.setup = p.read().(object)
	if err := os.WriteFile(filepath.Join(p.setup["pidDir"].(string), strconv.Itoa(os.Getpid())), nil, 0o644); err != nil {
		panic(err)
	}
	p.send(object{"pid": os.Getpid()})
}

// boltOf returns a child that calls process for each tuple and tick.
func boltOf(process func(p *peer, id any, values []any)) func(*peer) {
	return func(p *peer) {
		p.shakeHands()
		p.serve(process)
	}
}

func (p *peer) serve(process func(p *peer, id any, values []any)) {
	for {
		if m := p.next(); m["stream"] == "__heartbeat" {
			p.do("sync", nil)
		} else {
			process(p, m["id"], m["tuple"].([]any))
		}
	}
}

func (p *peer) split(anchor any, values []any) {
	for word := range strings.FieldsSeq(values[0].(string)) {
		p.emit(anchor, word)
	}
}

func hang() { time.Sleep(time.Hour) }

var held []object // by a child that answers later

var children = map[string]func(*peer){
	"anchored":         boltOf(func(p *peer, id any, v []any) { p.split(id, v); p.do("ack", id) }),
	"unanchored":       boltOf(func(p *peer, id any, v []any) { p.split(nil, v); p.do("ack", id) }),
	"acks first":       boltOf(func(p *peer, id any, v []any) { p.do("ack", id); p.split(nil, v) }),
	"never acks":       boltOf(func(p *peer, id any, v []any) { p.split(id, v) }),
	"no ack or anchor": boltOf(func(p *peer, _ any, v []any) { p.split(nil, v) }),
	"task ids": boltOf(func(p *peer, id any, v []any) {
		for word := range strings.FieldsSeq(v[0].(string)) {
			p.send(object{"command": "emit", "anchors": id, "tuple": []any{word}})
			p.send(object{"command": "emit", "anchors": id, "tuple": []any{1, 2}, "stream": "other"})
			p.send(object{"command": "emit", "anchors": id, "tuple": []any{1, 2}, "stream": "other", "task": 2})
			if len(p.taskIDs()) != 1 || len(p.taskIDs()) != 0 {
				panic("wrong task ids")
			}
		}
		p.do("ack", id)
	}),
	"backwards on ticks": boltOf(func(p *peer, id any, v []any) {
		if id != "-2" {
			held = append(held, object{"id": id, "tuple": v})
			return
		}
		p.do("ack", id)
		for _, m := range slices.Backward(held) {
			p.split(m["id"], m["tuple"].([]any))
			p.do("ack", m["id"])
		}
		held = nil
	}),
	"echo": boltOf(func(p *peer, id any, v []any) { p.emit(id, v...); p.do("ack", id) }),
	"as text": boltOf(func(p *peer, id any, v []any) {
		text, _ := json.Marshal(v)
		p.emit(id, string(text))
		p.do("ack", id)
	}),
	"setup": boltOf(func(p *peer, id any, _ []any) {
		dir, _ := os.Getwd()
		p.emit(id, p.setup["conf"], p.setup["context"], dir, os.Getenv("GREETING"), p.args)
		p.do("ack", id)
	}),
	"greets": func(p *peer) {
		p.shakeHands()
		p.emit(nil, "hello")
		p.serve(obey)
	},
	"obeys":   boltOf(obey),
	"silent":  func(*peer) { hang() },
	"crashes": func(*peer) { fmt.Fprintln(os.Stderr, "no module named numpy"); os.Exit(1) },
	"stubborn": func(p *peer) {
		signal.Ignore(syscall.SIGTERM)
		if len(p.args) > 0 {
			boltOf(obey)(p)
		}
		hang()
	},
	"parent": parentOfBolt,
	"counts": countingSpout,
}

// obey does what a tuple says.
func obey(p *peer, id any, values []any) {
	order, rest, _ := strings.Cut(values[0].(string), " ")
	switch order {
	case "print":
		fmt.Fprintln(os.Stderr, "last words")
		text, exits := strings.CutSuffix(rest, "EXIT")
		if fmt.Print(strings.NewReplacer("ID", id.(string), "LATIN1", "\xe9").Replace(text)); exits {
			os.Exit(0)
		}
	case "exit":
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(len(rest))
	case "kill":
		fmt.Fprintln(os.Stderr, "last words")
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		hang()
	case "hang":
		fmt.Fprintln(os.Stderr, "last words")
		hang()
	case "close":
		fmt.Fprintln(os.Stderr, "last words")
		_ = os.Stdout.Close()
		hang()
	case "raise": // as pystorm does
		p.emit(nil, "dropped")
		p.send(object{"command": "error", "msg": "Traceback\nValueError: " + rest})
		p.do("sync", nil)
		p.do("fail", id)
		return
	case "await":
		_ = os.WriteFile(rest+".reached", nil, 0o644)
		for _, err := os.Stat(rest); err != nil; _, err = os.Stat(rest) {
			time.Sleep(time.Millisecond)
		}
		p.emit(id, "late")
	case "pid":
		p.emit(nil, os.Getpid())
	case "spawn": // a grandchild that holds all the pipes, and the named one
		grandchild := exec.Command(os.Args[0], "child", "stubborn")
		witness, _ := os.OpenFile(rest, os.O_WRONLY, 0)
		grandchild.Stdout, grandchild.Stderr, grandchild.ExtraFiles = os.Stdout, os.Stderr, []*os.File{witness}
		if err := grandchild.Start(); err != nil {
			panic(err)
		}
		_, _ = fmt.Fprintln(witness, p.setup["pidDir"])
	default:
		p.emit(nil, order)
	}
	p.do("ack", id)
}

// countingSpout emits 1 to its first argument, and then does as its second says. It
// logs every command but next.
func countingSpout(p *peer) {
	p.shakeHands()
	last, _ := strconv.Atoi(p.args[0])
	task := p.setup["context"].(object)["taskid"]
	for n := 1; ; p.do("sync", nil) {
		m := p.next()
		id, _ := json.Marshal(m["id"])
		switch {
		case m["command"] != "next":
			p.send(object{"command": "log", "msg": fmt.Sprintf("%s %s", m["command"], id)})
		case n <= last:
			p.send(object{"command": "emit", "id": []any{n, strconv.Itoa(n)}[n%2], "tuple": []any{task, n}})
			p.taskIDs()
			n++
		case len(p.args) > 1:
			obey(p, "", []any{p.args[1]})
		}
	}
}
