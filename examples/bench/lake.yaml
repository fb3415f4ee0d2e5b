name: lake

spouts:
  events:
    type: file
    path: ${DATA}/events.jsonl
    fields:
      user_id: string
      page_id: string
      ad_id: string
      ad_type: string
      event_type: string
      event_time: {type: time, format: unix_ms}
      ip_address: string

sinks:
  result: {type: file, path: "${DATA}/lake.tridentctl/", format: parquet, compression: zstd, time_unit: us, partition_by: [ad_type]}

streams:
  copy:
    from: events
    operations:
      - sink: result
