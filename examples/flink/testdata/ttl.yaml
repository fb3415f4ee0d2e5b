spouts:
  payments: {type: kafka, brokers: "${BROKERS}", topics: payments, fields: {user: string, n: int}}

states: {brief: {ttl: 1s}, long: {ttl: 1h}}

sinks:
  brief: {type: kafka, brokers: "${BROKERS}", topic: "${SIDE}-brief", key: [user]}
  long: {type: kafka, brokers: "${BROKERS}", topic: "${SIDE}-long", key: [user]}

streams:
  brief:
    from: payments
    operations:
      - group_by: [user]
      - persistent_aggregate: {state: brief, aggregate: &all {total: sum(n), least: min(n)}}
      - sink: brief
  long:
    from: payments
    operations:
      - group_by: [user]
      - persistent_aggregate: {state: long, aggregate: *all}
      - sink: long
