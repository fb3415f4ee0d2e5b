# A live view over two tables that change: the revenue of each country.
#
# The files hold Debezium's change events. When an order is edited or deleted, or a customer
# moves, the old rows are withdrawn from the totals. To read the tables straight from
# PostgreSQL, give each spout `type: postgres`, `url` and `table` in place of `type: file`,
# `path`, `envelope` and `key`.
name: revenue-by-country

spouts:
  orders:
    type: file
    path: orders.jsonl
    envelope: debezium
    key: [id]
    fields: {id: int, customer: int, total: {type: decimal, scale: 2}}
  customers:
    type: file
    path: customers.jsonl
    envelope: debezium
    key: [customer]
    fields: {customer: {type: int, from: id}, country: string}

states:
  revenue: {}

streams:
  by_country:
    join: {streams: [orders, customers], key: [customer], within: forever}
    operations:
      - group_by: [country]
      - persistent_aggregate:
          state: revenue
          aggregate: {orders: count(), revenue: sum(total)}

  ask:
    drpc: revenue
    operations:
      - state_query: {state: revenue, key: [args], fields: [revenue]}
      - project: [revenue]
