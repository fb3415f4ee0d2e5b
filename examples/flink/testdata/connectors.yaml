spouts:
  events:
    type: kafka
    brokers: &brokers ${BROKERS}
    topics: [events]
    fields: {id: int, user: string, at: time, n: int, x: float, word: string}
    watermark: {field: at, delay: 3s, idle: 10s}
    parallelism: 2
  envelopes:
    type: kafka
    brokers: ${SASL_BROKERS}
    sasl: &login {username: trident, password: "${PASSWORD}"}
    topics: [events, cells]
    fields: {line: string, topic: {meta: topic}, partition: {meta: partition}, offset: {meta: offset}, key: {meta: key}, sent: {meta: time}}
    format: lines
  cells:
    type: kafka
    brokers: ${TLS_BROKERS}
    tls: {ca: "${CA}", cert: both.pem, key: both.pem}
    topics: cells
    format: csv
    fields: {n: int, s: string}
  matches:
    type: kafka
    brokers: ${SASL_BROKERS}
    sasl: {mechanism: scram-sha-512, username: trident, password: 'quote" and \ slash'}
    topics: cells
    pattern: ',"?(?P<first>.)'
    on_gap: skip
  news: {type: kafka, brokers: *brokers, topics: events, start: latest, pattern: '(?P<first>.)'}

states:
  people:
    type: postgres
    url: ${DATABASE_URL}
    table: People
    key: [user]
    fields: {user: string, Age in years: int, height: float, admin: bool, joined: time}
    cache: 1m
  sizes: {type: postgres, url: "${DATABASE_URL}", table: public.sizes, key: [n], fields: {n: int, size: string}}
  by_user: {}
  by_number: {}
  by_minute: {}
  one_word: {}
  in_all: {}

sinks:
  looked_up: {type: kafka, brokers: *brokers, topic: "${SIDE}-looked-up", key: [id, user, at]}
  envelopes: {type: kafka, brokers: "${SASL_BROKERS}", sasl: *login, topic: "${SIDE}-envelopes", key: [offset]}
  cells: {type: kafka, brokers: *brokers, topic: "${SIDE}-cells", format: tsv}
  matches: {type: kafka, brokers: *brokers, topic: "${SIDE}-matches", format: lines}
  windows: {type: kafka, brokers: *brokers, topic: "${SIDE}-windows"}
  by_user: {type: kafka, brokers: *brokers, topic: "${SIDE}-by-user", key: [user]}
  by_number: {type: kafka, brokers: *brokers, topic: "${SIDE}-by-number", key: [odd]}
  in_all: {type: kafka, brokers: *brokers, topic: "${SIDE}-in-all", key: [all]}
  one_word: {type: kafka, brokers: *brokers, topic: "${SIDE}-one-word", key: [word]}
  by_minute: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE} Minutes", key: [minute, word]}
  rows: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_rows", key: [id]}

streams:
  look_up:
    from: events
    operations:
      - state_query: people
      - state_query: {state: sizes, key: [n + 1]}
      - sink: looked_up
      - group_by: [admin]
      - window: {tumbling: 20s, time: at, aggregate: {rows: count()}}
      - sink: windows
  copy_envelopes: {from: envelopes, operations: [sink: envelopes]}
  copy_cells: {from: cells, operations: [sink: cells]}
  copy_matches: {merge: [matches, news], operations: [sink: matches]}
  copy_rows:
    from: events
    operations:
      - map: {id: id, at: at, x: x, big: n > 5, word: word}
      - sink: rows
  users:
    from: events
    operations:
      - filter: user != nil
      - group_by: [user]
      - persistent_aggregate:
          state: by_user
          aggregate:
            rows: count()
            total: sum(n)
            mean: avg(x)
            low: min(at)
            high: max(word)
            words: count_distinct(word)
            earliest: first(word)
            latest: last(at)
      - each: {each_row: total / rows}
      - filter: user != "u4"
      - sink: by_user
  numbers:
    from: events
    operations:
      - each: {odd: id % 2}
      - group_by: [odd]
      - persistent_aggregate: {state: by_number, aggregate: {rows: count()}}
      - sink: by_number
  minutes:
    from: events
    operations:
      - each: {minute: 'truncate_time(at, "1m")', word: 'word ?? "none"'}
      - group_by: [minute, word]
      - persistent_aggregate: {state: by_minute, aggregate: {views: count(), total: sum(x)}}
      - each: {hour: minute.Hour()}
      - sink: by_minute
  one_word:
    from: events
    operations:
      - filter: word == "w1"
      - group_by: [word]
      - persistent_aggregate: {state: one_word, aggregate: {rows: count()}}
      - sink: one_word
  everything:
    from: events
    operations:
      - each: {all: '"all"'}
      - group_by: [all]
      - persistent_aggregate: {state: in_all, aggregate: {rows: count()}}
      - sink: in_all
