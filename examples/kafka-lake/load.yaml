# Sends each line of orders.jsonl to the topic. A second run sends only lines that were added.
spouts:
  lines: {type: file, path: orders.jsonl, format: lines}

sinks:
  orders:
    type: kafka
    brokers: ${BROKERS:-localhost:9092}
    topic: ${TOPIC:-orders}
    format: lines

streams:
  send:
    from: lines
    operations:
      - sink: orders
