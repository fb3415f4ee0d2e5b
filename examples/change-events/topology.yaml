# Keeps a lookup of customers current from a database's change events, and uses it to
# label orders and to answer queries.
#
# The events are Debezium's: `op` is c (create), u (update) or d (delete), and the `null` after
# a delete is a Kafka tombstone. Orders start once the changes have caught up, and each sees
# its customer as they are when it is read.
name: change-events

spouts:
  changes:
    type: file
    path: changes.jsonl
    envelope: debezium
    key: [id]
    fields: {id: int, name: string, plan: string}
  orders:
    type: file
    path: orders.csv
    fields: {order: string, customer: int}

states:
  customers: {}

streams:
  keep_customers:
    from: changes
    operations:
      - partition_persist: {state: customers, key: [id]}

  label_orders:
    from: orders
    operations:
      - state_query: {state: customers, key: [customer], fields: [name, plan]}
      - sink: stdout

  find_customer:
    drpc: customer
    operations:
      - state_query: {state: customers, key: [int(args)], fields: [name, plan]}
      - project: [name, plan]
