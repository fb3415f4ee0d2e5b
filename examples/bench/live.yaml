name: live

spouts:
  log: {type: file, path: "${DATA}/live.txt", format: lines, follow: true}

states:
  seen: {}

streams:
  count_lines:
    from: log
    operations:
      - group_by: [line]
      - persistent_aggregate:
          state: seen
          aggregate: {count: count()}

  times_seen:
    drpc: seen
    operations:
      - map: {line: args}
      - state_query: seen
      - project: [count]
