name: widecsv

spouts:
  input:
    type: file
    path: ${DATA}/export.csv
    fields: {customer: string, amount: float, quantity: int}

states:
  result: {}

streams:
  summarise:
    from: input
    operations:
      - group_by: [customer]
      - persistent_aggregate:
          state: result
          aggregate: {orders: count(), total: sum(amount), most: max(quantity)}
