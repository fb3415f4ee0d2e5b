spouts:
  events:
    type: file
    path: events.jsonl
    fields: &fields {id: int, user: string, at: time, n: int, x: float, word: string}
    watermark: {field: at, delay: 3s}
    parallelism: 2
  others: {type: file, path: other*.jsonl, fields: *fields, watermark: {field: at, delay: 3s}}
  values: {type: file, path: values.jsonl, fields: {id: int, i: int, s: string}}

states:
  plans: {type: table, path: plans.csv, key: [user], fields: {user: string, plan: string, price: int}}
  numbers: {type: table, path: numbers.jsonl, key: [n], fields: {n: int, odd: bool, since: time}}
  latest: {}

streams:
  plain:
    from: values
    operations:
      - each: {next: i + 1, i: next * 2, both: i + next}
      - filter: both > 0
      - shuffle
      - explode: {s: words(s)}
      - project: [s, both, id]
      - sink: plain
      - partition_persist: {state: latest, key: [id]}
      - sink: plain
  untimed_lookup:
    from: values
    operations:
      - state_query: {state: numbers, key: [i], fields: {is_odd: odd, since: since}}
      - sink: untimed_lookup
  timed_lookup:
    from: events
    operations:
      - state_query: plans
      - sink: timed_lookup
      - group_by: [plan]
      - window: {tumbling: 1m, time: at, aggregate: {views: count(), paid: sum(price)}}
      - sink: window_after_lookup

  tumbling:
    merge: [events, others]
    operations:
      - each: {window_start: n}
      - group_by: [user]
      - window:
          tumbling: 10s
          time: at
          aggregate: &all
            rows: count()
            ns: count(n)
            total: sum(n)
            sum_x: sum(x)
            mean: avg(n)
            low: min(word)
            high: max(x)
            latest: max(at)
            words: count_distinct(word)
            about: approx_distinct(n)
      - sink: tumbling
  sliding:
    from: events
    operations:
      - window: {sliding: {size: 15s, every: 5s}, time: at, aggregate: *all}
      - sink: sliding
  sessions:
    from: events
    operations:
      - group_by: [user]
      - window: {session: 4s, time: at, aggregate: *all}
      - sink: sessions

  first_of_each:
    from: events
    operations:
      - dedupe: {key: [user, n]}
      - sink: dedupe
  first_for_an_hour:
    from: events
    operations:
      - dedupe: {key: [word], ttl: 1h}
      - sink: dedupe_ttl

  in_input_order:
    from: events
    operations:
      - group_by: [user]
      - over: {aggregate: {rows: count(), total: sum(n), before: last(word), n: first(n), when: last(at)}}
      - sink: over_input
  in_event_order:
    from: events
    operations:
      - group_by: [user]
      - over: {time: at, inclusive: true, aggregate: *all}
      - sink: over_time
  before_in_event_order:
    from: events
    operations:
      - group_by: [user]
      - over: {time: at, aggregate: *all}
      - each: {gap: (at - latest).Seconds(), either: 'latest ?? at', minute: 'truncate_time(at, "1m")'}
      - sink: over_time_exclusive
  in_reach:
    from: events
    operations:
      - group_by: [user]
      - over: {time: at, within: 5s, aggregate: {rows: count(), total: sum(n), mean: avg(n), before: last(word)}}
      - sink: over_within
  in_reach_inclusive:
    from: events
    operations:
      - over: {time: at, within: 2s, inclusive: true, aggregate: {ns: count(n), last_x: last(x)}}
      - sink: over_within_inclusive

  replies:
    from: others
    operations:
      - map: {user: user, reply: id, replied_at: at}
  inner:
    join: {streams: [events, replies], key: [user], within: [0s, 2s]}
    operations:
      - sink: inner
      - window: {tumbling: 30s, time: replied_at, aggregate: {pairs: count()}}
      - sink: window_after_join
  left: {join: {streams: [events, replies], key: [user], type: left, within: 1s}, operations: [sink: left]}
  right: {join: {streams: [events, replies], key: [user], type: right, within: [-3s, -1s]}, operations: [sink: right]}
  outer: {join: {streams: [events, replies], key: [user], type: outer, within: [1s, 2s]}, operations: [sink: outer]}

  # Event time must survive each of these steps.
  chain:
    from: events
    operations:
      - dedupe: {key: [id]}
      - explode: {part: "[id, 1]"}
      - each: {copy: at}
      - state_query: numbers
      - group_by: [user]
      - over: {time: copy, inclusive: true, aggregate: {rows: count(), latest: max(at)}}
      - each: {minute: 'truncate_time(at, "1m")'}
      - group_by: [minute, odd]
      - window: {tumbling: 20s, time: copy, aggregate: {pairs: count(), most: max(at)}}
      - each: {length: (window_end - window_start).Seconds()}
      - sink: chain
  one_users_sessions:
    from: events
    operations:
      - filter: user == "u1"
      - group_by: [user]
      - window: {session: 6s, time: at, aggregate: {rows: count()}}
      - sink: one_users_sessions
  everyones_sessions:
    from: others
    operations:
      - window: {session: 2s, time: at, aggregate: {rows: count()}}
      - sink: everyones_sessions
  constant_group:
    from: events
    operations:
      - each: {all: '"all"'}
      - group_by: [all]
      - window: {session: 2s, time: at, aggregate: {rows: count()}}
      - sink: constant_group
  several_keys:
    from: events
    operations:
      - each: {big: n > 5, minute: 'truncate_time(at, "1m")'}
      - group_by: [user, big, minute]
      - window: {session: 4s, time: at, aggregate: {rows: count()}}
      - sink: several_keys
  doubled: {from: values, operations: [each: {i: i * 2}]}
  merged_lookup:
    merge: [values, doubled]
    operations:
      - explode: {word: words(s)}
      - state_query: {state: numbers, key: [i]}
      - state_query: {state: plans, key: ['"u" + string(id)']}
      - sink: merged_lookup
  shifted: {from: others, operations: [each: {at: at + duration("1h")}]}
  merged_times: {merge: [events, shifted], operations: [sink: merged_times]}
