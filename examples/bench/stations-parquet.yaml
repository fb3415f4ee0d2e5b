name: stations-parquet

spouts:
  sensors:
    type: file
    path: ${DATA}/readings.parquet
    fields: {station: string, temp: float}

states:
  result: {}

streams:
  summarise:
    from: sensors
    operations:
      - group_by: [station]
      - persistent_aggregate:
          state: result
          aggregate: {readings: count(), low: min(temp), mean: avg(temp), high: max(temp)}
