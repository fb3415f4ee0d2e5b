spouts:
  events: {type: file, path: events.jsonl, fields: {id: int, user: string, at: time, x: float}}

sinks:
  avro: {type: kafka, brokers: "${BROKERS}", topic: made-avro, format: avro, registry: "${REGISTRY}"}

streams:
  copy: {from: events, operations: [each: {total: "decimal(x, 3)"}, sink: avro]}
