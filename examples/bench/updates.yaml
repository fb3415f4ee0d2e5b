name: updates

spouts:
  orders:
    type: postgres
    url: ${PG}
    table: orders
    fields: {id: int, customer: int, total: {type: decimal, scale: 2}}
  customers:
    type: postgres
    url: ${PG}
    table: customers
    fields: {customer: {type: int, from: id}, country: string}

states:
  countries: {}
  result: {}

streams:
  by_country:
    join: {streams: [orders, customers], key: [customer], within: forever}
    operations:
      - group_by: [country]
      - persistent_aggregate:
          state: countries
          aggregate: {revenue: sum(total), largest: max(total)}
      - top: {n: 10, sort_by: [largest desc], rank: place}
      - partition_persist: {state: result, key: [place]}

  largest_at_place:
    drpc: largest
    operations:
      - map: {place: int(args)}
      - state_query: result
      - project: [largest]
