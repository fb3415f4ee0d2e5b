name: kafka

spouts:
  orders:
    type: kafka
    brokers: ${BROKERS}
    registry: ${REGISTRY}
    topics: ${FORMAT}
    format: ${FORMAT}
    fields: {product: string, status: string, cents: int}

states:
  result: {}

streams:
  sales:
    from: orders
    operations:
      - filter: status == "paid"
      - group_by: [product]
      - persistent_aggregate:
          state: result
          aggregate: {orders: count(), cents: sum(cents)}
