# The two spouts share no stream, so each has its own batch group and txids.
# Orders query the state that prices write, so they start once prices have caught up.
name: two-groups

spouts:
  price_changes:
    type: file
    path: prices.csv
    fields: {item: string, cents: int}
  orders:
    type: file
    path: orders.csv
    fields: {item: string, quantity: int}

states:
  prices: {}
  sales: {}

streams:
  keep_prices:
    from: price_changes
    operations:
      - partition_persist: {state: prices, key: [item]}

  total_sales:
    from: orders
    operations:
      - state_query: prices
      - group_by: [item]
      - persistent_aggregate:
          state: sales
          aggregate: {sold: sum(quantity), takings: sum(quantity * cents)}
