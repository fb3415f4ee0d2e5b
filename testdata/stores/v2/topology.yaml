# Uses everything that a store can hold without a server. write.sh made the store.
batch:
  max_bytes: ${BATCH:-16MiB}
spouts:
  events:
    type: file
    path: events.jsonl
    fields: {id: int, user: string, n: int, x: float, at: time}
    watermark: {field: at, delay: 5s}
  payments:
    type: file
    path: payments.csv
    fields: {id: int, cents: int, paid_at: time}
    watermark: {field: paid_at}
  orders:
    type: file
    path: orders.jsonl
    envelope: debezium
    key: [id]
    fields: {id: int, user: string, total: {type: decimal, scale: 2}}
  numbers: {type: sequence, count: 200000, batch_size: 100000}
  constants: {type: fixed, fields: {word: string}, rows: [[a], [b], [a]]}

states:
  totals: {}
  latest: {}
  recent: {ttl: 36500d}
  sketches: {}
  words: {}
  spending: {}
  dearest: {}
  histogram: {}
  minutes: {}
  large: {}

sinks:
  out: {type: file, path: out.jsonl}
  report: {type: file, path: report.csv, key: [user]}
  padding: {type: stdout}

streams:
  unique:
    from: events
    operations:
      - dedupe: {key: [id], ttl: 36500d}
  aggregates:
    from: unique
    operations:
      - group_by: [user]
      - persistent_aggregate:
          state: totals
          aggregate:
            rows: count()
            xs: count(x)
            sum_n: sum(n)
            sum_x: sum(x)
            avg_n: avg(n)
            avg_x: avg(x)
            min: min(n)
            max: max(at)
            min_by: min_by(id, n)
            max_by: max_by(id, x)
            distinct: count_distinct(n)
            about: approx_distinct(n)
            median: quantile(n, 0.5)
            first: first(id)
            last: last(id)
            all: collect(n)
      - project: [user, rows, sum_n]
      - sink: report
  upserts:
    from: unique
    operations:
      - map: {user: user, even: id % 2 == 0, n: n, x: x}
      - partition_persist: {state: latest, key: [user, even], delete: n < 0}
  expiring:
    from: unique
    operations:
      - group_by: [n]
      - persistent_aggregate: {state: recent, aggregate: {rows: count()}}

  tumbling:
    from: unique
    operations:
      - group_by: [user]
      - window: {tumbling: 1m, time: at, aggregate: {tumbling: collect(id)}}
      - sink: out
  sliding:
    from: unique
    operations:
      - window:
          sliding: {size: 1m, every: 30s}
          time: at
          aggregate: {sliding: collect(id), first: first(id), max_by: "max_by(id, n)", sum: sum(n)}
      - sink: out
  session:
    from: unique
    operations:
      - group_by: [user]
      - window: {session: 25s, time: at, aggregate: {session: count(), last: last(id)}}
      - sink: out
  daily:
    from: unique
    operations:
      - window: {tumbling: 1d, zone: Europe/Paris, time: at, aggregate: {daily: count()}}
      - sink: out
  counted:
    from: unique
    operations:
      - window: {tumbling: 5, aggregate: {counted: collect(id)}}
      - sink: out
  counted_sliding:
    from: unique
    operations:
      - window: {sliding: {size: 6, every: 3}, aggregate: {counted_sliding: collect(id)}}
      - sink: out
  processing:
    from: unique
    operations:
      - window: {tumbling: 36500d, time: processing, aggregate: {processing: count()}}
      - project: [processing]
      - sink: out

  previous:
    from: unique
    operations:
      - group_by: [user]
      - over: {aggregate: {previous: last(id)}}
      - project: [id, previous]
      - sink: out
  nearby:
    from: unique
    operations:
      - group_by: [user]
      - over: {time: at, within: 30s, aggregate: {nearby: collect(id)}}
      - project: [id, nearby]
      - sink: out
  paid:
    join: {streams: [unique, payments], key: [id], type: outer, within: [0s, 40s]}
    operations:
      - project: [id, user, cents]
      - sink: out

  large_sketches:
    from: numbers
    operations:
      - persistent_aggregate: {state: sketches, aggregate: {rows: count(), about: approx_distinct(n), p90: "quantile(n, 0.9)"}}
  counting:
    from: constants
    operations:
      - group_by: [word]
      - persistent_aggregate: {state: words, aggregate: {rows: count()}}
  large_values:
    from: unique
    operations:
      - explode: {part: 'split("a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z", ",")'}
      - explode: {piece: 'split("a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z", ",")'}
      - persistent_aggregate: {state: large, aggregate: {distinct: 'count_distinct(part + piece + string(n))'}}

  by_user:
    changes: totals
    operations:
      - project: [user, rows]
  spent:
    join: {streams: [orders, by_user], key: [user], within: forever}
    operations:
      - group_by: [user]
      - persistent_aggregate: {state: spending, aggregate: {total: sum(total), most: max(total), events: min(rows), kinds: count_distinct(total)}}
  best:
    from: orders
    operations:
      - top: {n: 2, sort_by: [total desc], rank: place}
      - partition_persist: {state: dearest, key: [place]}
  by_rows:
    from: by_user
    operations:
      - group_by: [rows]
      - persistent_aggregate: {state: histogram, aggregate: {users: count()}}
  early:
    from: unique
    operations:
      - window: {tumbling: 1m, time: at, early: true, aggregate: {events: count()}}
      - partition_persist: {state: minutes, key: [window_start]}

  # The first run's output makes the log long enough to be folded into sorted files.
  swelling:
    from: unique
    operations:
      - filter: id <= 6
      - map: {text: 'repeat("x", 6000000)'}
      - sink: padding
