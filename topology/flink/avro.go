package flink

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// connectToRegistry makes a Kafka table's values Avro, with their schemas in a registry.
func (w *writer) connectToRegistry(t *table, registry config.Value) {
	const prefix = "value.avro-confluent."
	t.set("value.format", "avro-confluent")
	user, password := registry.Get("username").Text(), registry.Get("password").Text()
	addresses := registry
	if registry.IsMap() {
		addresses = registry.Get("url")
	}
	var bare []string
	for given := range strings.SplitSeq(addresses.Text(), ",") {
		address, err := url.Parse(strings.TrimSpace(given))
		if err != nil {
			continue // the format has reported it
		}
		inURL, _ := address.User.Password()
		user, password, address.User = cmp.Or(user, address.User.Username()), cmp.Or(password, inURL), nil
		bare = append(bare, address.String())
	}
	t.set(prefix+"url", strings.Join(bare, ","))
	if user != "" {
		t.set(prefix+"basic-auth.credentials-source", "USER_INFO")
		w.setSecret(t, prefix+"basic-auth.user-info", password, func(password string) string { return user + ":" + password })
	}
	if ca := registry.Get("ca"); ca.IsSet() {
		t.set(prefix+"properties.schema.registry.ssl.truststore.type", "PEM")
		t.set(prefix+"properties.schema.registry.ssl.truststore.location", absolute(ca.Path()))
	}
}

// writeAvro gives messages a record of the local engine's name, so that a registry takes one for a version of the other.
func (o *operation) writeAvro(t *table, def config.Value, prefix string) {
	if prefix == "" {
		t.set("format", "avro")
		return
	}
	o.connectToRegistry(t, def.Get("registry"))
	var fields []string
	for _, f := range o.node.Schema {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s,"default":null}`, f.Name, avroType(f.Type)))
	}
	t.set("value.avro-confluent.schema", `{"type":"record","name":"Row","namespace":"tridentctl","fields":[`+strings.Join(fields, ",")+"]}")
}

var avroTypes = map[tuple.Type]string{
	tuple.Nil: `"string"`, tuple.String: `"string"`, tuple.Int: `"long"`, tuple.Float: `"double"`, tuple.Bool: `"boolean"`,
	tuple.Time: `{"type":"long","logicalType":"timestamp-millis"}`, // Flink writes milliseconds whatever the schema says
}

func avroType(t tuple.Type) string {
	typ := avroTypes[t]
	switch {
	case t.IsList():
		typ = `{"type":"array","items":` + avroType(t.Elem()) + "}"
	case t.IsDecimal():
		typ = fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":38,"scale":%d}`, t.Scale())
	}
	return `["null",` + typ + "]"
}
