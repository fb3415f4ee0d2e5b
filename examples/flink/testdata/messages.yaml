on_error: skip

x-kafka: &kafka {type: kafka, brokers: "${BROKERS}"}

spouts:
  json:
    <<: *kafka
    topics: mixed
    start: 2020-01-01T00:00:00Z
    fields: {id: int, trace: {meta: header.trace}, key: {meta: key}}
  avro:
    <<: *kafka
    topics: made-avro
    format: avro
    registry: ${REGISTRY}
    fields: {id: int, user: string, at: time, total: {type: decimal, scale: 4}, absent: int}

sinks:
  headed: {<<: *kafka, topic: "${SIDE}-headed", headers: {trace: trace, id: id}}
  avro: {<<: *kafka, topic: "${SIDE}-avro", format: avro, registry: "${REGISTRY}"}

streams:
  a: {from: json, operations: [sink: headed]}
  b: {from: avro, operations: [sink: avro]}
