//go:build integration

package redis

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"tridentctl/plugins/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func start(t *testing.T) (*testserver.Redis, *redis.Client) {
	server := testserver.StartRedis(t)
	options, err := redis.ParseURL(server.URL())
	testserver.Must(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return server, client
}

func run(variables ...string) []string {
	args := []string{"run", "topology.yaml"}
	for _, variable := range variables {
		args = append(args, "--set", variable)
	}
	return args
}

func wantHashes(t *testing.T, client *redis.Client, prefix string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, name := range client.Keys(t.Context(), prefix+"*").Val() {
		got[name] = strings.TrimPrefix(fmt.Sprint(client.HGetAll(t.Context(), name).Val()), "map")
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func wantText(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("%q is not in:\n%s", part, output)
		}
	}
	if strings.Contains(output, testserver.Password) {
		t.Errorf("the password is in:\n%s", output)
	}
}

const writing = `
on_error: ${ON_ERROR:-fail}
spouts:
  in: {type: file, path: "*.in", format: jsonl, fields: {a: string, b: int, v: float, l: list}}
sinks:
  out: {type: redis, url: "${URL}", prefix: "k:", key: [a, b], delete: v < 0}
  dead: {type: file, path: dead.jsonl}
streams:
  copy: {from: in, operations: [sink: out]}
`

func TestTheLastWriteWins(t *testing.T) {
	server, client := start(t)
	client.HSet(t.Context(), "k:x:1", "foreign", "kept", "l", "stale")
	client.HSet(t.Context(), "k:gone:1", "v", "1")
	client.Set(t.Context(), "k:text:1", "not a hash", 0)
	job := testserver.NewJob(t, writing)
	job.Write("1.in", `{"a":"x","b":1,"v":1,"l":[]}
{"a":"text","b":1}
{"a":"x","b":1,"v":2.5}
{"a":"gone","b":1,"v":-1}
{"a":"y\r\nDEL k:x:1","b":2,"v":-1}
{"a":"y\r\nDEL k:x:1","b":2,"l":[1,"z"]}
`)
	wantText(t, job.Fail(`"k:text:1" holds something other than a hash`, run("URL="+server.URL())...), "on_error")
	job.Write("2.in", `{"b":3}`)
	job.Run(run("URL="+server.URL(), "ON_ERROR=dead")...)
	wantHashes(t, client, "k:", map[string]string{
		"k:x:1": "[a:x b:1 foreign:kept v:2.5]", "k:text:1": "[]", "k:y\r\nDEL k:x:1:2": "[a:y\r\nDEL k:x:1 b:2 l:[1,\"z\"]]",
	})
	dead, err := os.ReadFile(filepath.Join(job.Dir, "dead.jsonl"))
	testserver.Must(t, err)
	if wantText(t, string(dead), "other than a hash", "is in the key, and is nil"); strings.Count(string(dead), "\n") != 2 {
		t.Errorf("dead letters:\n%s", dead)
	}
}

func TestAServerThatTakesNoWritesIsRetried(t *testing.T) {
	server, client := start(t)
	for i, c := range [][3]string{{"maxmemory", "1", "OOM"}, {"min-replicas-to-write", "1", "NOREPLICAS"}} {
		testserver.Must(t, client.ConfigSet(t.Context(), c[0], c[1]).Err())
		job := testserver.NewJob(t, writing)
		job.Write("1.in", fmt.Sprintf(`{"a":"x","b":%d}`, i))
		running := job.Start(run("URL=" + server.URL())...)
		running.AwaitOutput(c[2])
		testserver.Must(t, errors.Join(client.ConfigSet(t.Context(), c[0], "0").Err(), running.Wait()))
	}
	wantHashes(t, client, "k:", map[string]string{"k:x:0": "[a:x b:0]", "k:x:1": "[a:x b:1]"})
}

const reading = `
on_error: ${ON_ERROR:-fail}
spouts:
  numbers: {type: sequence, count: 6}
states:
  users: {type: redis, url: "${URL}", prefix: user_, key: n, fields: {name: string, n: int, seen: {type: time, format: unix}}}
  members: {type: redis, url: "${URL}", prefix: user_, key: n, fields: {n: int}}
streams:
  enrich: {from: numbers, operations: [state_query: users, state_query: {state: members, fields: {member: n}}, sink: stdout]}
  ask: {drpc: name, operations: [state_query: {state: users, key: [int(args)], fields: [name]}]}
`

func TestLookups(t *testing.T) {
	server, client := start(t)
	client.HSet(t.Context(), "user_0", "name", "Ann", "seen", "86400")
	client.HSet(t.Context(), "user_1", "name", "", "seen", "")
	client.HSet(t.Context(), "user_2", "seen", "yesterday")
	client.Set(t.Context(), "user_3", "not a hash", 0)
	client.HSet(t.Context(), "user_4", "other", "field")
	job, url := testserver.NewJob(t, reading), "URL="+server.URL()
	wantText(t, job.Fail(`hash "user_2": field "seen": cannot read "yesterday"`, run(url)...), "on_error")
	wantText(t, job.Run(run(url, "ON_ERROR=skip")...), `{"n":0,"name":"Ann","seen":"1970-01-02T00:00:00Z","member":0}
{"n":1,"name":"","seen":null,"member":1}
{"n":4,"name":null,"seen":null,"member":4}
{"n":5,"name":null,"seen":null,"member":null}
`)
	wantText(t, job.Run("query", "topology.yaml", "name", "0", "--set", url), `[["0","Ann"]]`)
}

func TestWrongCredentialsFailAtOnce(t *testing.T) {
	server, client := start(t)
	testserver.Must(t, client.ACLSetUser(t.Context(), "clerk", "on", ">"+testserver.Password, "~other:*", "+@all", "-ping").Err())
	for _, topology := range []string{writing, reading} {
		for url, want := range map[string]string{
			strings.Replace(server.URL(), "@", "x@", 1):         "WRONGPASS",
			fmt.Sprint("redis://127.0.0.1:", server.Port):       "NOAUTH",
			strings.Replace(server.URL(), "://", "://clerk", 1): "NOPERM",
			server.URL() + "/4000":                              "out of range",
		} {
			job := testserver.NewJob(t, topology)
			job.Write("1.in", `{"a":"x","b":1}`)
			wantText(t, job.Fail(want, run("URL="+url)...))
		}
	}
}

func TestKillsAndRestartsEndInTheRightHashes(t *testing.T) {
	server, client := start(t)
	for id := range 50 {
		client.HSet(t.Context(), fmt.Sprint("weight:", id), "weight", id+1)
	}
	job := testserver.NewJob(t, strings.ReplaceAll(`
batch: {interval: 5ms}
spouts:
  numbers: {type: sequence, count: "${COUNT}", rate: "${RATE}", batch_size: 2000}
states:
  weights: {type: redis, url: "URL", prefix: "weight:", key: id, fields: {id: int, weight: int}}
  sums: {}
sinks:
  rows: {type: redis, url: "URL", prefix: "row:", key: n}
  totals: {type: redis, url: "URL", prefix: "total:", key: id, delete: count % 3 == 0}
streams:
  weighed:
    from: numbers
    operations:
      - sink: rows
      - each: {id: n % 97}
      - state_query: weights
      - group_by: [id]
      - persistent_aggregate: {state: sums, aggregate: {count: count(), sum: sum(weight)}}
      - sink: totals
`, "URL", server.URL()))
	size := func() int64 { return client.DBSize(t.Context()).Val() }
	output := job.Torture(testserver.Torture{Kills: 40, Progress: size, Outages: 3, Outage: func(run *testserver.Process) {
		server.Crash()
		run.AwaitOutput("connection refused")
		server.Start()
	}}, run("COUNT=1000000000", "RATE=5000")...)
	count := int(size()) + 30_000
	wantText(t, output+job.Run(run(fmt.Sprint("COUNT=", count), "RATE=1000000")...))

	totals := map[string]string{}
	for id := range 97 {
		n, weight := (count+96-id)/97, (id+1)*min(50/(id+1), 1)
		if n%3 != 0 {
			totals[fmt.Sprint("total:", id)] = fmt.Sprintf("[count:%d id:%d sum:%d]", n, id, n*weight)
		}
	}
	wantHashes(t, client, "total:", totals)
	rows := make([]string, count)
	for n := range rows {
		rows[n] = "row:" + strconv.Itoa(n)
	}
	if got := client.Keys(t.Context(), "row:*").Val(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(rows))) {
		t.Errorf("the %d rows are not those from 0 to %d", len(got), count-1)
	}
}
