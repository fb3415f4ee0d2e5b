name: twokeys

spouts:
  input:
    type: file
    path: ${DATA}/sales.csv
    fields: {shop: string, product: string, cents: int}

states:
  result: {}

streams:
  summarise:
    from: input
    operations:
      - group_by: [shop, product]
      - persistent_aggregate:
          state: result
          aggregate: {sales: count(), total: sum(cents)}
