x-kafka: &kafka {type: kafka, brokers: "${BROKERS}"}

spouts:
  headed: {<<: *kafka, topics: "${SIDE}-headed", fields: {id: int, key: string, trace: {meta: header.trace}, number: {meta: header.id}}}
  avro: {<<: *kafka, topics: "${SIDE}-avro", format: avro, registry: "${REGISTRY}", fields: {id: int, user: string, at: time, total: string, absent: int}}

streams:
  a: {from: headed, operations: [sink: stdout]}
  b: {from: avro, operations: [sink: stdout]}
