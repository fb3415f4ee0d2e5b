name: accesslog

spouts:
  input:
    type: file
    path: ${DATA}/access.log
    pattern: '^(?P<ip>\S+) \S+ \S+ \[(?P<at>[^\]]+)\] "(?P<method>\S+) (?P<route>\S+) [^"]*" (?P<status>\d{3}) (?P<bytes>\d+)'
    fields: {route: string, status: int, bytes: int}

states:
  result: {}

streams:
  summarise:
    from: input
    operations:
      - group_by: [route, status]
      - persistent_aggregate:
          state: result
          aggregate: {hits: count(), total: sum(bytes)}
