name: wordcount-drpc

spouts:
  text: {type: file, path: "${DATA}/words.txt", format: lines}

states:
  result: {}

streams:
  count_words:
    from: text
    operations:
      - explode: {word: words(line)}
      - group_by: [word]
      - persistent_aggregate:
          state: result
          aggregate: {count: count()}

  lookup:
    drpc: lookup
    operations:
      - map: {word: args}
      - state_query: result
