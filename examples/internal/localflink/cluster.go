// Package localflink starts a real Flink cluster on loopback, for tests and the benchmark:
// a job manager, a SQL gateway and task managers, each a process of its own.
// It needs java, 17 or later, and on its first use micromamba and mvn.
package localflink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Options says what cluster to start.
type Options struct {
	Folder              string // for its settings, logs and checkpoints
	TaskManagers, Slots int
	HeapMB              int      // of each task manager
	Java                []string // options for each task manager's JVM
	Settings            []string // more lines of config.yaml
	// S3 is the service that s3:// names. Without one the plugin is left out, so that no job can reach Amazon's.
	S3 *S3
}

// S3 is an object store and an account there.
type S3 struct{ Endpoint, AccessKey, SecretKey string }

func (s *S3) settings() string {
	if s == nil {
		return ""
	}
	// Hadoop's other providers of credentials would ask a cloud's metadata service.
	return fmt.Sprintf(`s3.endpoint: %s
s3.endpoint.region: us-east-1
s3.path.style.access: true
s3.aws.credentials.provider: org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider
s3.access-key: %s
s3.secret-key: %s
`, s.Endpoint, s.AccessKey, s.SecretKey)
}

// ShortLived are JVM options that suit little work on few cores.
var ShortLived = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=240m"}

// ForTests returns the options of a cluster that commits often and gives up soon.
func ForTests(folder string, taskManagers, slots int) Options {
	return Options{
		Folder: folder, TaskManagers: taskManagers, Slots: slots, HeapMB: 2048 / taskManagers, Java: ShortLived,
		Settings: []string{
			"execution.checkpointing.interval: 1s",
			"restart-strategy.exponential-delay.attempts-before-reset-backoff: 2",
			"heartbeat.interval: 1s",
			"pekko.ask.timeout: 2min",                 // on a busy machine, deploying a large job takes more than the default 10 s
			"table.generated-code.max-length: 120000", // splitting its code into short methods takes longer than a small job
			"taskmanager.load-balance.mode: SLOTS",    // so that a job uses every task manager
		},
	}
}

// Cluster is a running cluster.
type Cluster struct {
	URL, GatewayURL string

	options      Options
	lib          string
	others       []*exec.Cmd
	taskManagers []*exec.Cmd
	started      int
}

// settings has what Flink's start-up scripts would work out.
const settings = `jobmanager.rpc.address: 127.0.0.1
jobmanager.rpc.port: %[1]d
jobmanager.bind-host: 127.0.0.1
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.port: %[2]d
sql-gateway.endpoint.rest.address: 127.0.0.1
sql-gateway.endpoint.rest.bind-address: 127.0.0.1
sql-gateway.endpoint.rest.port: %[3]d
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
taskmanager.numberOfTaskSlots: %[4]d
taskmanager.cpu.cores: %[4]d
taskmanager.memory.task.heap.size: %[5]dm
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.managed.size: %[8]dm
taskmanager.memory.network.min: 256m
taskmanager.memory.network.max: 256m
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
io.tmp.dirs: %[6]q
execution.checkpointing.dir: %[7]q
`

// Start returns once the cluster can take a job.
func Start(ctx context.Context, options Options) (_ *Cluster, err error) {
	c := &Cluster{options: options}
	if c.lib, err = install(ctx); err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	c.URL, c.GatewayURL = fmt.Sprintf("http://127.0.0.1:%d", ports[1]), fmt.Sprintf("http://127.0.0.1:%d", ports[2])
	config := fmt.Sprintf(settings, ports[0], ports[1], ports[2], options.Slots, options.HeapMB, options.Folder, "file://"+filepath.Join(options.Folder, "checkpoints"),
		max(512, 96*options.Slots)) // each window of a job takes some of its slot's
	if err := os.WriteFile(filepath.Join(options.Folder, "config.yaml"), []byte(config+options.S3.settings()+strings.Join(options.Settings, "\n")+"\n"), 0o644); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	for _, class := range []string{"runtime.entrypoint.StandaloneSessionClusterEntrypoint", "table.gateway.SqlGateway"} {
		if err := c.java(&c.others, class, append([]string{"-Xmx1g"}, ShortLived...)); err != nil {
			return nil, err
		}
	}
	for range options.TaskManagers {
		if err := c.AddTaskManager(); err != nil {
			return nil, err
		}
	}
	return c, c.await(ctx)
}

func freePorts(count int) (ports []int, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func (c *Cluster) java(into *[]*exec.Cmd, class string, options []string) error {
	c.started++
	log, err := os.Create(filepath.Join(c.options.Folder, fmt.Sprintf("%d.log", c.started)))
	if err != nil {
		return err
	}
	options = slices.Concat(options, []string{"-XX:-UsePerfData", "-Djava.io.tmpdir=" + c.options.Folder, "-cp", filepath.Join(c.lib, "*")})
	for _, opened := range []string{"lang", "net", "io", "nio", "text", "time", "util", "util.concurrent", "util.concurrent.atomic"} {
		options = append(options, "--add-opens=java.base/java."+opened+"=ALL-UNNAMED")
	}
	command := exec.Command("java", append(options, "org.apache.flink."+class)...)
	if strings.HasPrefix(class, "runtime.") {
		command.Args = append(command.Args, "--configDir", c.options.Folder)
	}
	// A zone other than UTC shows up SQL that depends on it.
	command.Env = append(os.Environ(), "FLINK_CONF_DIR="+c.options.Folder, "TZ=Asia/Kathmandu")
	if c.options.S3 != nil {
		command.Env = append(command.Env, "FLINK_PLUGINS_DIR="+filepath.Join(c.lib, "plugins"), "AWS_EC2_METADATA_DISABLED=true")
	}
	command.Dir, command.Stdout, command.Stderr, command.SysProcAttr = c.options.Folder, log, log, dieWithParent()
	if err = command.Start(); err == nil {
		*into = append(*into, command)
	}
	return errors.Join(err, log.Close())
}

// AddTaskManager starts one more, and does not wait for it.
func (c *Cluster) AddTaskManager() error {
	return c.java(&c.taskManagers, "runtime.taskexecutor.TaskManagerRunner", append([]string{fmt.Sprintf("-Xmx%dm", c.options.HeapMB+128)}, c.options.Java...))
}

// KillTaskManager ends the oldest one without warning.
func (c *Cluster) KillTaskManager() *os.ProcessState {
	victim := c.taskManagers[0]
	c.taskManagers = c.taskManagers[1:]
	return kill(victim)
}

func kill(command *exec.Cmd) *os.ProcessState {
	_ = command.Process.Kill() // fails if it has ended
	_ = command.Wait()
	return command.ProcessState
}

// Stop kills every process.
func (c *Cluster) Stop() {
	for _, command := range slices.Concat(c.taskManagers, c.others) {
		kill(command)
	}
	c.taskManagers, c.others = nil, nil
}

func (c *Cluster) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		overview, _ := Ask[struct{ TaskManagers int }](ctx, http.MethodGet, c.URL+"/overview")
		if _, err := Ask[struct{}](ctx, http.MethodGet, c.GatewayURL+"/v1/info"); err == nil && overview.TaskManagers == len(c.taskManagers) {
			return nil
		}
	}
	return fmt.Errorf("the cluster did not start: %w\n%s", ctx.Err(), c.Logs())
}

// Logs returns the errors that the processes have logged.
func (c *Cluster) Logs() string {
	var all []byte
	for i := range c.started {
		log, _ := os.ReadFile(filepath.Join(c.options.Folder, fmt.Sprintf("%d.log", i+1)))
		all = append(all, log...)
	}
	return string(all)
}

// Ask calls Flink's REST API.
func Ask[Answer any](ctx context.Context, method, url string) (Answer, error) {
	return send[Answer](ctx, method, url, nil)
}

func send[Answer any](ctx context.Context, method, url string, body []byte) (answer Answer, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, err
	}
	received, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s", response.Status, received)
	}
	return answer, errors.Join(err, json.Unmarshal(received, &answer), response.Body.Close())
}
