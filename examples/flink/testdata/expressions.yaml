spouts:
  values:
    type: file
    path: values.jsonl
    fields: {id: int, i: int, j: int, x: float, y: float, s: string, p: string, b: bool, c: bool, t: time, u: time}

streams:
  nil_and_logic:
    from: values
    operations:
      - map:
          id: id
          equal: i == j
          unequal: x != y
          is_nil: s == nil
          not_nil: nil != t
          is_seven: i == 7
          not_cow: s != ""
          and: b && c
          or: b || c
          not: "!b"
          otherwise: i ?? j ?? -1
          choice: 'b ? "yes" : "a longer no"'
          lazy: 'j != 0 ? i / j : nil'
          lazy_and: j != 0 && 1 / j > 0
          lazy_otherwise: x ?? (1 / (id - 1))
          less: i < x
          text_order: s >= p
          listed: i in [7, 0, nil]
          unlisted: p not in ["a", "the", ""]
          in_range: i in 0..10
          in_words: p in words(s)
          named: let twice = id * 2; twice + twice
          constants: 1 + 2
          lazy_remainder: 'id > 100 ? id % 0 : 0'
          nothing: nil
      - sink: nil_and_logic
  numbers:
    from: values
    operations:
      - map:
          id: id
          add: i + j
          subtract: i - 1
          multiply: i * i
          mixed: i * x + y - 0.25
          divide: i / j
          divide_floats: x / y
          halve: i / 2
          remainder: i % j
          negate: -i
          negate_float: -x
          power: y ** 2
          log: log2(id)
          abs: abs(i) + abs(x)
          floor: floor(x)
          ceil: ceil(y)
          round: round(x)
          least: min(i, j)
          greatest: max(x, y)
          to_int: int(x)
          from_bool: int(b)
          round_trip: int(string(i)) + float(string(j))
          bool_text: string(b)
      - sink: numbers
  strings:
    from: values
    operations:
      - map:
          id: id
          joined: s + "'`;--\n\\é😀$1" + p
          len: len(s)
          lower: lower(s)
          upper: upper(s)
          trim: trim(s)
          trim_set: trim(s, "ta,d")
          has: s contains p
          starts: s startsWith p
          ends: hasSuffix(s, p)
          index: indexOf(s, p)
          no_prefix: trimPrefix(s, p)
          no_suffix: trimSuffix(s, p)
          replace: replace(s, "c", p)
          slice: s[1:3]
          tail: s[2:]
          words: words(s)
          split: split(s, ",")
          count: len(words(s))
          first: first(words(s))
          last: last(words(s))
          second: split(s, ",")[1]
          rejoined: join(words(s), "+")
          list: "[i, j, 1]"
          ends_line: s matches `\$1$`
          folded: s matches `(?i)^IT'S|É`
          classes: s matches `^[[:alpha:]]+\b.{2,}?\s+(?P<w>jumped)?$`
          one_character: s matches `^ é. `
          "odd `name'; \"é\" -- /* $1 \\": id
      - sink: strings
  times:
    from: values
    operations:
      - map:
          id: id
          t: t
          text: string(t)
          before: t < u
          since: t >= "2024-10-27T01:00:00Z"
          same: t == u
          later: t + duration("1h30m5ms")
          earlier: t - duration("36h")
          seconds: (u - t).Seconds()
          hours: u.Sub(t).Hours()
          milliseconds: (u - t).Milliseconds()
          minutes: (duration("1m") + (u - t)).Minutes()
          share: (u - t) / duration("1h")
          methods: t.Add(duration("1s")).After(u) || t.Before(u.UTC()) && !t.Equal(u)
          long: u - t > duration("1s") * id
          unix: t.Unix()
          unix_ms: t.UnixMilli()
          parts: "[t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.YearDay(), t.Weekday()]"
          paris_hour: u.In(timezone("Europe/Paris")).Hour()
          tokyo_weekday: t.In(timezone("Asia/Tokyo")).Weekday()
          formatted: format_time(t, "%F at %H:%M:%S o'clock")
          in_new_york: format_time(u, "%Y%m%d %T", "America/New_York")
          parsed: parse_time(format_time(t, "%d/%m/%Y"), "%d/%m/%Y", "Europe/Paris")
          from_unix: parse_time(i, "unix")
          quarter: truncate_time(t, "15m")
          week: truncate_time(t, "7d")
          paris_day: truncate_time(u, "1d", "Europe/Paris")
          new_york_day: truncate_time(t, "24h", "America/New_York")
          paris_period: truncate_time(t, "1h", "Europe/Paris")
          delhi_hour: truncate_time(t, "1h", "Asia/Kolkata")
          is_past: now() > t
      - sink: times

  one_column_under_two_names:
    from: values
    operations:
      - each: {k: i, v: t}
      - filter: i <= k || !(s < s) || t.Equal(v)
      - project: [id]
      - sink: same_column

  filter_on_a_time:
    from: values
    operations:
      - filter: t.Year() > 2024
      - project: [id]
      - sink: recent
