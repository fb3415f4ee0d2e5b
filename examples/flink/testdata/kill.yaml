spouts:
  events:
    type: kafka
    brokers: ${BROKERS}
    topics: events
    fields: {user: string, at: time, n: int}
    watermark: {field: at, delay: 3s}
    parallelism: 4

sinks:
  windows: {type: kafka, brokers: "${BROKERS}", topic: "${SIDE}-windows", key: [user]}

streams:
  count:
    from: events
    operations:
      - group_by: [user]
      - window: {tumbling: 10s, time: at, aggregate: {events: count(), total: sum(n)}}
      - sink: windows
