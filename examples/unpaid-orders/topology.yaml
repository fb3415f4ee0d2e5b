# Matches each order with the payments that follow it within 15 minutes, and lists the
# orders that get none.
#
# An order is declared unpaid once the payments' watermark, their latest time less
# `delay`, is more than 15 minutes past it. With `run --drain`, orders that could still
# be paid wait in the store for the next run. Without it, the end of input settles them.
# For live files, add `follow: true`, and `idle: 1m` to each watermark.
name: unpaid-orders

spouts:
  orders:
    type: file
    path: orders.csv
    fields: {order: string, ordered_at: time, customer: string, cents: int}
    watermark: {field: ordered_at, delay: 2m}
  payments:
    type: file
    path: payments.csv
    fields: {order: string, paid_at: time, method: string}
    watermark: {field: paid_at, delay: 2m}

sinks:
  paid: {type: file, path: out/paid.csv}
  unpaid: {type: file, path: out/unpaid.csv}
  too_late: {type: file, path: out/late.jsonl}

streams:
  settled:
    join: {streams: [orders, payments], key: [order], type: left, within: [0s, 15m], late: too_late}

  list_paid:
    from: settled
    operations:
      - filter: paid_at != nil
      - project: [order, cents, method, paid_at]
      - sink: paid

  list_unpaid:
    from: settled
    operations:
      - filter: paid_at == nil
      - project: [order, customer, cents, ordered_at]
      - sink: unpaid
