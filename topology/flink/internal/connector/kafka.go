package connector

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
)

// loginModules is where flink-sql-connector-kafka keeps Kafka's own.
const loginModules = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security."

// splitList reads a list as the kafka plugin does: an item may hold several with commas, and a repeated one counts once.
func splitList(list config.Value) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(list.Texts(), ","), ",") {
		item = strings.TrimSpace(item)
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// brokerAddresses adds the default port, since Java's client has none.
func brokerAddresses(def config.Value) []string {
	addresses := splitList(def.Get("brokers"))
	for i, address := range addresses {
		if !strings.Contains(address, ":") {
			addresses[i] += ":9092"
		}
	}
	return addresses
}

func connectToKafka(t *script.Table, def config.Value) {
	t.Set("properties.bootstrap.servers", strings.Join(brokerAddresses(def), ","))
	tls, sasl, protocol := def.Get("tls"), def.Get("sasl"), "PLAINTEXT"
	if tls.IsMap() || tls.Bool() {
		protocol = "SSL"
	}
	if cert := tls.Get("cert"); cert.IsSet() {
		if cert.Path() != tls.Get("key").Path() {
			report.Refuse(tls.Get("key"), "put the key, as PKCS #8, and the certificate in one file, and give it as both", "Flink reads a certificate and its key from one file")
		}
		t.Set("properties.ssl.keystore.type", "PEM")
		t.Set("properties.ssl.keystore.location", absolute(cert.Path()))
	}
	if ca := tls.Get("ca"); ca.IsSet() {
		t.Set("properties.ssl.truststore.type", "PEM")
		t.Set("properties.ssl.truststore.location", absolute(ca.Path()))
	}
	if mechanism := sasl.Get("mechanism"); mechanism.Text() == "oauthbearer" {
		report.Refuse(mechanism, "use plain or SCRAM, and change the login in the exported job", "oauthbearer is not translated to Flink")
	}
	if sasl.IsSet() {
		protocol = "SASL_" + protocol
		mechanism, module := strings.ToUpper(sasl.Get("mechanism").Text()), "scram.ScramLoginModule"
		if mechanism == "PLAIN" {
			module = "plain.PlainLoginModule"
		}
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace
		t.Set("properties.sasl.mechanism", mechanism)
		t.SetSecret("properties.sasl.jaas.config", sasl.Get("password").Text(), func(password string) string {
			return fmt.Sprintf(`%s required username="%s" password="%s";`, loginModules+module, escape(sasl.Get("username").Text()), escape(password))
		})
	}
	if protocol != "PLAINTEXT" {
		t.Set("properties.security.protocol", protocol)
	}
}

// setKey makes a column, whose name needs no escape, the message's key and no part of its value.
func setKey(t *script.Table, column string) {
	t.Set("key.format", "raw")
	t.Set("key.fields", strings.Trim(column, "`"))
	t.Set("value.fields-include", "EXCEPT_KEY")
}
