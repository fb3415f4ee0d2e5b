# Keeps a lookup of customers current from a database's change events, and uses it to
# label orders and to answer queries.
#
# `op` is c (create), u (update) or d (delete). The last event for an id wins, and a
# delete removes it. Orders start once the changes have caught up, and each sees its
# customer as they are when it is read.
name: change-events

spouts:
  changes:
    type: file
    path: changes.jsonl
    fields:
      op: string
      old_id: {type: int, from: before.id}
      new_id: {type: int, from: after.id}
      name: {type: string, from: after.name}
      plan: {type: string, from: after.plan}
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
      - map: {id: 'new_id ?? old_id', name: name, plan: plan, op: op}
      - partition_persist: {state: customers, key: [id], delete: op == "d"}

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
