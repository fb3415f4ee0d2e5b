COPY (
  SELECT * REPLACE (epoch_ms(event_time) AS event_time)
  FROM read_json('events.jsonl', format = 'newline_delimited', columns = {
    user_id: 'VARCHAR', page_id: 'VARCHAR', ad_id: 'VARCHAR', ad_type: 'VARCHAR', event_type: 'VARCHAR', event_time: 'BIGINT', ip_address: 'VARCHAR'
  })
) TO 'lake.duckdb' (FORMAT parquet, COMPRESSION zstd, PARTITION_BY ad_type);
