name: load

spouts:
  orders:
    type: postgres
    url: ${PG}
    table: orders
    fields: {id: int, customer: int, status: string, total: {type: decimal, scale: 2}}

states:
  result: {}

streams:
  by_status:
    from: orders
    operations:
      - group_by: [status]
      - persistent_aggregate:
          state: result
          aggregate: {orders: count(), revenue: sum(total)}
