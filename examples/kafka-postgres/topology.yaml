# Keeps a PostgreSQL table of sales by product up to date from a Kafka topic, exactly once.
# README.md says how to try it.
name: sales

spouts:
  orders:
    type: kafka
    brokers: ${BROKERS:-localhost:9092}
    topics: ${TOPIC:-orders}
    fields:
      product: string
      status: string
      cents: int

states:
  sales: {}

sinks:
  sales_table:
    type: postgres
    url: ${DATABASE_URL:-postgres://localhost/shop}
    table: ${TABLE:-sales}
    key: [product]

streams:
  add_up:
    from: orders
    operations:
      - filter: status == "paid"    # also drops a tombstone, whose fields are nil
      - group_by: [product]
      - persistent_aggregate:
          state: sales
          aggregate: {orders: count(), cents: sum(cents)}
      - sink: sales_table
