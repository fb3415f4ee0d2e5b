name: gzip

spouts:
  input:
    type: file
    path: ${DATA}/readings.csv.gz
    fields: {station: string, temp: float}

states:
  result: {}

streams:
  summarise:
    from: input
    operations:
      - group_by: [station]
      - persistent_aggregate:
          state: result
          aggregate: {readings: count(), mean: avg(temp)}
