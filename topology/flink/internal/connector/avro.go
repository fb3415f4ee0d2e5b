package connector

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/avro"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
)

// connectToRegistry makes a Kafka table's values Avro, with their schemas in a registry.
func connectToRegistry(t *script.Table, registry config.Value) {
	const prefix = "value.avro-confluent."
	t.Set("value.format", "avro-confluent")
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
	t.Set(prefix+"url", strings.Join(bare, ","))
	if user != "" {
		t.Set(prefix+"basic-auth.credentials-source", "USER_INFO")
		t.SetSecret(prefix+"basic-auth.user-info", password, func(password string) string { return user + ":" + password })
	}
	if ca := registry.Get("ca"); ca.IsSet() {
		t.Set(prefix+"properties.schema.registry.ssl.truststore.type", "PEM")
		t.Set(prefix+"properties.schema.registry.ssl.truststore.location", absolute(ca.Path()))
	}
}

// writeAvro gives messages a record of the local engine's name, so that a registry takes one for a version of the other.
func (o Output) writeAvro(t *script.Table, def config.Value, prefix string) {
	if prefix == "" {
		t.Set("format", "avro")
		return
	}
	connectToRegistry(t, def.Get("registry"))
	var fields []string
	for _, f := range o.Schema {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s,"default":null}`, f.Name, avroType(f.Type)))
	}
	t.Set("value.avro-confluent.schema", `{"type":"record","name":"Row","namespace":"tridentctl","fields":[`+strings.Join(fields, ",")+"]}")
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

// readAvroMessages reads by the schemas that the topics' subjects have now.
func (s Sources) readAvroMessages(in *record.Input) {
	registry := in.Def.Get("registry")
	connectToRegistry(in.Table, registry)
	report.Note(registry, "submit the job again before that", "on Flink, a later schema must not change the scale of a decimal or the unit of a time")
	if s.Schemas == nil {
		if !s.IsOnlyChecked() {
			report.Refuse(registry, "set Options.Schemas", "Flink must be told the types, and the registry was not asked")
		}
		in.ReadStored("avro", nil)
		return
	}
	var all []record.StoredColumns
	for _, topic := range splitList(in.Def.Get("topics")) {
		schemas, err := s.Schemas(in.Def, topic+"-value")
		for _, schema := range schemas {
			columns, invalid := avro.StoredColumns(schema)
			all, err = append(all, record.StoredColumns{Where: "a schema of " + topic, ByName: columns}), cmp.Or(err, invalid)
		}
		if err != nil {
			report.Refuse(registry, "Flink must be told the types, so the subject must have schemas that refer to no others", "%v", err)
			return
		}
	}
	in.ReadStored("avro", all)
}
