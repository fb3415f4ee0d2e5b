spouts:
  values: {type: file, path: values.jsonl, fields: {i: int}}
streams:
  compute:
    from: values
    operations:
      - map: {value: "${VALUE}"}
      - sink: results
