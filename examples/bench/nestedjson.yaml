name: nestedjson

spouts:
  input:
    type: file
    path: ${DATA}/orders.jsonl
    fields:
      city: {type: string, from: customer.address.city}
      cents: {type: int, from: payment.cents}

states:
  result: {}

streams:
  summarise:
    from: input
    operations:
      - group_by: [city]
      - persistent_aggregate:
          state: result
          aggregate: {orders: count(), total: sum(cents)}
