spouts:
  values: {type: file, path: values.jsonl, fields: {id: int, i: int, t: time}}
  zeros: {type: file, path: zeros.jsonl, fields: {id: int, x: float}}

states:
  same_value: {type: table, path: zeros.jsonl, key: [x], fields: {x: float, other_id: {type: int, from: id}}}

streams:
  # The planner crashes if it offers this filter to the reader of the file.
  filter_on_a_nil_time:
    from: values
    operations:
      - filter: '(i > 0 ? t : nil).Year() > 2020'
      - project: [id]
      - sink: chosen

  # Each step names its argument four times, and the planner would merge them all.
  long_chain:
    from: values
    operations:
      - map: {id: id, n: 'float(id)'}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - each: {n: n / (n + 1) + 1}
      - filter: n / n > 0
      - sink: long_chain

  # Flink's keys and sets tell -0 from 0.
  zero_once: {from: zeros, operations: [dedupe: {key: [x]}, project: [id], sink: zero_once]}
  zeros_before: {from: zeros, operations: [group_by: [x], over: {aggregate: {before: count()}}, project: [id, before], sink: zeros_before]}
  zeros_found: {from: zeros, operations: [state_query: same_value, project: [id, other_id], sink: zeros_found]}
  zeros_listed: {from: zeros, operations: [filter: 'x in [0.0, 0.5]', project: [id], sink: zeros_listed]}
  zeros_compared: {from: zeros, operations: [filter: 'x == 0 || x == 0.5', project: [id], sink: zeros_compared]}
