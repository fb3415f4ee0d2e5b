# Copies a Kafka topic of orders into a Parquet lake with a folder for each day, exactly once.
# README.md says how to try it.
name: lake

spouts:
  orders:
    type: kafka
    brokers: ${BROKERS:-localhost:9092}
    topics: ${TOPIC:-orders}
    fields:
      id: int
      product: string
      total: {type: decimal, scale: 2}
      placed: time

sinks:
  lake:
    type: file
    path: ${LAKE:-lake}/    # or s3://BUCKET/PREFIX
    format: parquet
    partition_by: [day]
    roll: {every: 1m}       # the longest that an order waits for its part

streams:
  copy:
    from: orders
    operations:
      - filter: id != nil    # drops a tombstone, whose fields are nil
      - each: {day: 'truncate_time(placed, "24h")'}
      - sink: lake
