spouts:
  asks: {type: file, path: events.jsonl, fields: {id: int, user: string, n: int, at: time}}
  events: {type: file, path: events.jsonl, fields: {id: int, user: string, at: time, n: int, x: float, word: string}}
  floats: {type: file, path: floats.jsonl, fields: {id: int, account: string, x: float}}

states: {latest: {}, totals: {}, balances: {}, sums: {}, nothing: {}, counts: {}, odd: {}, unmatched: {}}

sinks:
  sums: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_sums", key: [account]}
  nothing: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_nothing", key: [one]}
  last_words: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_last_words", key: [n], delete: word == nil}
  even: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_even", key: [n], delete: times % 2 == 1}
  odd: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_odd", key: [n]}
  unmatched: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_unmatched", key: [word]}
  places: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_places", key: [n]}

streams:
  look_up:
    from: asks
    operations:
      - state_query: {state: latest, fields: {latest_id: id, word: word}}
      - state_query: {state: totals, key: [user, 'truncate_time(at, "1m")']}
      - sink: looked_up
  keep_latest:
    from: events
    operations:
      - partition_persist: {state: latest, key: [user, n], delete: x > 40}
  add_up:
    from: events
    operations:
      - each: {minute: 'truncate_time(at, "1m")'}
      - group_by: [user, minute]
      - persistent_aggregate: {state: totals, aggregate: {events: count(), best: "max_by(id, n)", median: "quantile(x, 0.5)", words: collect(word)}}

  # A withdrawn float leaves no rounding error behind.
  keep_balances:
    from: floats
    operations:
      - partition_persist: {state: balances, key: [id]}
  sum_balances:
    changes: balances
    operations:
      - group_by: [account]
      - persistent_aggregate: {state: sums, aggregate: {total: sum(x), mean: avg(x), least: "min_by(x, x)"}}
      - sink: sums

  count_nothing:
    from: floats
    operations:
      - filter: id < 0
      - persistent_aggregate: {state: nothing, aggregate: {n: count(), total: sum(x), greatest: max(id)}}
  show_nothing:
    changes: nothing
    operations:
      - each: {one: 1}
      - sink: nothing

  delete_tuples:
    from: events
    operations:
      - filter: n != nil
      - project: [n, word]
      - sink: last_words
  delete_groups:
    from: events
    operations:
      - filter: n != nil
      - group_by: [n]
      - persistent_aggregate: {state: counts, aggregate: {times: count()}}
      - sink: even

  # Left to itself, Flink's planner would take these for values that only grow, or keys that stay.
  greatest_odd_count:
    changes: counts
    operations:
      - filter: times % 2 == 1
      - group_by: [n]
      - persistent_aggregate: {state: odd, aggregate: {times: max(times), spelled: max(string(times))}}
      - filter: n != nil && n > -9
      - sink: odd
  far_on: {from: events, operations: [map: {id: id - 100, other: n}]}
  unmatched:
    join: {streams: [events, far_on], key: [id], type: left, within: forever}
    operations:
      - filter: word != nil
      - group_by: [word]
      - persistent_aggregate: {state: unmatched, aggregate: {least: "min(other == nil ? id : nil)"}}
      - sink: unmatched
  places:
    changes: counts
    operations:
      - top: {n: 4, sort_by: [times desc], rank: place}
      - sink: places

  # Left to itself, the planner would divide before it knows the totals.
  shares:
    from: asks
    operations:
      - group_by: [user]
      - over: {aggregate: {before: count(), mean: "avg(decimal(n, 1))"}}
      - each: {share: 'before > 0 ? n / before : nil', rest: 'before > 99 ? id % n : 0', mean: string(mean)}
      - sink: shares
