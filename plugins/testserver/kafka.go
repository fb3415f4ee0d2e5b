//go:build integration

package testserver

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const kafkaVersion = "4.3.2"

var kafkaArtifacts = []string{
	"org.apache.kafka:kafka_2.13:" + kafkaVersion,
	"org.apache.kafka:kafka-storage:" + kafkaVersion + ":test", // for LocalTieredStorage
	"org.slf4j:slf4j-simple:1.7.36",
}

// kafkaSettings have names in braces for what StartKafkaCluster chooses.
const kafkaSettings = `
process.roles=broker,controller
node.id={id}
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{plain},SASL_PLAINTEXT://{sasl},SSL://{tls},CONTROLLER://{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT
log.dirs=data
auto.create.topics.enable=false

sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
  unsecuredLoginStringClaim_sub="trident";
listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
  user_trident="{password}" user_guest="{password}";
listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location=both.pem
ssl.truststore.type=PEM
ssl.truststore.location=cert.pem
ssl.client.auth=required
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:trident;User:CN=trident

offsets.topic.replication.factor={brokers}
transaction.state.log.replication.factor={brokers}
transaction.state.log.min.isr={majority}
min.insync.replicas={majority}
transaction.state.log.num.partitions=1
offsets.topic.num.partitions=1
broker.heartbeat.interval.ms=200
broker.session.timeout.ms=4000
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=4194304
log.index.size.max.bytes=1048576
quota.window.num=3
`

// tieredSettings keep remote segments in a folder, through a plugin from Kafka's own tests.
const tieredSettings = `
remote.log.storage.system.enable=true
remote.log.storage.manager.class.name=org.apache.kafka.server.log.remote.storage.LocalTieredStorage
rsm.config.dir=remote
remote.log.metadata.manager.listener.name=PLAINTEXT
rlmm.config.remote.log.metadata.topic.replication.factor=1
rlmm.config.remote.log.metadata.topic.min.isr=1
rlmm.config.remote.log.metadata.topic.num.partitions=1
remote.log.manager.task.interval.ms=500
remote.log.manager.fetch.max.bytes.per.second=500000
log.initial.task.delay.ms=500
log.retention.check.interval.ms=500
remote.log.manager.fetch.quota.window.num=6
`

// Kafka is an Apache Kafka broker in KRaft mode. It creates no topic unasked.
type Kafka struct {
	// Address asks nothing of a client.
	Address string
	// SASLAddress takes PLAIN with Password from `trident`, who may do anything, and
	// `guest`, who may do nothing. It takes SCRAM from accounts that a test adds, and
	// OAUTHBEARER with tokens that are not signed.
	SASLAddress string
	// TLSAddress shows the certificate in the file Cert, whose key is in Key, and wants the same of a client.
	TLSAddress, Cert, Key string

	t       testing.TB
	jars    string
	folder  string
	process *Process
}

// StartKafka starts a cluster of one broker. It needs java, 17 or later, and on its first call mvn.
func StartKafka(t testing.TB) *Kafka {
	t.Helper()
	return StartKafkaCluster(t, 1, "")[0]
}

// StartTieredKafka is StartKafka with tiered storage, whose reads are throttled to 500 kB a second.
func StartTieredKafka(t testing.TB) *Kafka {
	t.Helper()
	return StartKafkaCluster(t, 1, tieredSettings)[0]
}

// StartKafkaCluster starts brokers whose ids are their indexes, and each of which is a controller
// too. Settings are more lines for server.properties.
func StartKafkaCluster(t testing.TB, size int, settings string) []*Kafka {
	t.Helper()
	// A port is free until its broker starts, so the same one may be offered twice.
	taken := map[int]bool{}
	address := func() string {
		port := FreePort(t)
		for taken[port] {
			port = FreePort(t)
		}
		taken[port] = true
		return fmt.Sprintf("127.0.0.1:%d", port)
	}
	controllers, voters := make([]string, size), make([]string, size)
	for id := range size {
		controllers[id] = address()
		voters[id] = fmt.Sprintf("%d@%s", id, controllers[id])
	}
	cert, key := selfSigned(t)
	jars := Jars(t, "kafka", kafkaArtifacts...)
	brokers := make([]*Kafka, size)
	for id := range size {
		k := &Kafka{Address: address(), SASLAddress: address(), TLSAddress: address(), t: t, jars: jars, folder: t.TempDir()}
		k.Cert, k.Key = filepath.Join(k.folder, "cert.pem"), filepath.Join(k.folder, "key.pem")
		properties := strings.NewReplacer("{plain}", k.Address, "{sasl}", k.SASLAddress, "{tls}", k.TLSAddress, "{password}", Password,
			"{id}", strconv.Itoa(id), "{controller}", controllers[id], "{voters}", strings.Join(voters, ","),
			"{brokers}", strconv.Itoa(size), "{majority}", strconv.Itoa(size/2+1)).Replace(kafkaSettings + settings)
		for name, text := range map[string]string{"cert.pem": cert, "key.pem": key, "both.pem": key + cert, "server.properties": properties} {
			Must(t, os.WriteFile(filepath.Join(k.folder, name), []byte(text), 0o600))
		}
		k.process = k.java("kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "dHJpZGVudGN0bC10ZXN0cw")
		brokers[id] = k
	}
	for _, k := range brokers {
		if err := k.process.Wait(); err != nil {
			t.Fatalf("formatting Kafka's storage: %v\n%s", err, k.process.Output())
		}
	}
	// None is ready until a majority runs.
	for _, k := range brokers {
		k.launch()
	}
	for _, k := range brokers {
		k.awaitReady()
	}
	return brokers
}

func (k *Kafka) java(args ...string) *Process {
	k.t.Helper()
	return StartJava(k.t, k.folder, k.jars, args...)
}

// Start starts the broker again after Stop or Crash, and waits until it is ready.
func (k *Kafka) Start() {
	k.t.Helper()
	k.launch()
	k.awaitReady()
}

func (k *Kafka) launch()     { k.process = k.java("kafka.Kafka", "server.properties") }
func (k *Kafka) awaitReady() { k.process.AwaitOutput("Kafka Server started") }

// Log returns what the broker has logged since it last started.
func (k *Kafka) Log() string { return k.process.Output() }

// Stop shuts the broker down in good order.
func (k *Kafka) Stop() { _ = k.process.Stop(syscall.SIGTERM) }

// Crash kills the broker, so that it has to recover.
func (k *Kafka) Crash() { k.process.Kill() }
