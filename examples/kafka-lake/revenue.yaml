# Adds up the lake by day. A second run reads only the parts that are new.
spouts:
  orders:
    type: file
    path: ${LAKE:-lake}/*/*.parquet
    fields:
      day: time    # from the folder's name
      total: {type: decimal, scale: 2}

states:
  days: {}

streams:
  add_up:
    from: orders
    operations:
      - group_by: [day]
      - persistent_aggregate:
          state: days
          aggregate: {orders: count(), revenue: sum(total)}
