on_error: rejects

spouts:
  changes:
    type: file
    path: changes.jsonl
    envelope: debezium
    key: [id]
    fields: {id: int, name: string, total: {type: decimal, scale: 2}, at: {type: time, zone: Europe/Paris}}

sinks:
  rejects: {type: file, path: "${SIDE}-rejects.jsonl"}

states: {rows: {}, totals: {}}

streams:
  keep: {from: changes, operations: [partition_persist: {state: rows, key: [id]}]}
  add_up:
    from: changes
    operations:
      - group_by: [name]
      - persistent_aggregate: {state: totals, aggregate: {rows: count(), total: sum(total)}}
