name: longkeys

spouts:
  input:
    type: file
    path: ${DATA}/downloads.csv
    fields: {url: string, bytes: int}

states:
  result: {}

streams:
  summarise:
    from: input
    operations:
      - group_by: [url]
      - persistent_aggregate:
          state: result
          aggregate: {hits: count(), total: sum(bytes)}
