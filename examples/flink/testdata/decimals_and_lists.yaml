spouts:
  values:
    type: file
    path: values.jsonl
    fields: {id: int, i: int, j: int, x: float, y: float, s: string, p: string, b: bool, t: time, u: time}
  amounts:
    type: file
    path: amounts.jsonl
    fields: {id: int, a: {type: decimal, scale: 2}, b: {type: decimal, scale: 9}, big: {type: decimal, scale: 2}, n: int, x: float, s: string, path: string}

streams:
  decimals:
    from: amounts
    operations:
      - map:
          id: id
          add: string(a + b)
          subtract: string(big - a)
          multiply: string(a * b)
          by_constant: string(n * decimal("0.908"))
          exact_branches: 'string(a * (n > 0 ? 0.9 : 1))'
          divide: 'string(b != 0 ? a / b : nil)'
          thirds: string(b / 3)
          negate: string(-big)
          abs: string(abs(b))
          floor: string(floor(a))
          ceil: string(ceil(b))
          round: string(round(a, 1))
          hundreds: string(round(big, -2))
          wider: string(decimal(a, 20))
          from_float: string(decimal(x, 2))
          from_text: string(decimal(s, 1))
          to_int: int(a)
          to_float: float(big)
          less: a < b
          near: big > 1234567890123456789012345678901234.55
          finer: a > 0.999
          with_int: a >= n
          equal: a == 2.675 || b == a
          is_nil: a == nil
          listed: a in [1, -0.05]
          otherwise: string(a ?? b)
          least: string(min(a, b, n))
          list: join([a, 1], " ")
          round_float: round(x, 2)
          round_int: round(n, -1)
      - sink: decimals
  parts:
    from: amounts
    operations:
      - map:
          id: id
          route: 'join(map(split(path, "/"), # matches "^[0-9]+$" ? ":id" : #), "/")'
          others: 'map(split(path, "/"), # in ["api", ""] ? # : "$1\\")'
          long: filter(words(path), len(#) > 3)
          twice: 'filter(filter(split(path, "/"), # != ""), !(# endsWith "2") || # contains ".")'
          crossing: 'count(split(path, "/"), # matches `i.v|i/v|i[^a]v|(?s)i.v`)'
          empty: 'count(split(path, "/"), len(#) <= 0)'
          lines: 'one(split(path, "/"), # matches `(?m)^b$`)'
          all: 'all(words(path), # startsWith "/")'
          none: 'none(split(path, "/"), len(#) == 1)'
          find: 'find(split(path, "/"), # matches `\d\b`)'
          find_last: 'findLast(split(path, "/"), len(#) != 0)'
          groups: capture(path, `/(x)?([a-z]+)/`)
          group: capture(path, `(\d+)`)[0]
          no_group: capture(path, `(\d+)`)[1]
      - sink: parts
  positions:
    from: values
    operations:
      - map:
          id: id
          from_end: split(s, ",")[-2]
          anywhere: get(words(s), j)
          character: s[j] + s[-1]
          far: s[i]
          slice: s[j:i]
          all_but_last: s[:-1]
          some: words(s)[1:j]
          no_words: words(s)[:0]
          taken: take(words(s), 2)
          characters: split(s, "")
          split_by: split(s, p)
          concat: concat(words(s), [p])
          unique: uniq(reverse(split(s, ",")))
          empty: 'b ? words(s) : []'
          floats: "[x, i]"
          greatest: max([i, j])
          earlier: min(t, u)
          last_index: lastIndexOf(s, p)
          repeat: repeat(p, id)
          base64: toBase64(s)
          trimmed: trimSuffix(trimPrefix(s))
          joined: join([i, j])
          bits: "[bitnot(i), bitand(i, 4294967285), bitor(i, 12), bitxor(i, 255), bitnand(i, 3), bitshr(i, 2)]"
          finer: "[t.UnixMicro(), t.UnixNano(), t.Nanosecond(), (u - t).Microseconds()]"
          between: replace(s, "", p)
          no_negative_zero: "[x * -1, x / -2, ceil(y)]"
          truncated: t.Truncate(duration("7d"))
          rounded: u.Round(duration("7ms"))
          next_month: t.AddDate(-1, 2, 1)
      - sink: positions
