name: wordcount

spouts:
  sentences: {type: file, path: data/*.txt, format: lines}

states:
  counts: {}

streams:
  count_words:
    from: sentences
    operations:
      - explode: {word: words(line)}
      - group_by: [word]
      - persistent_aggregate:
          state: counts
          aggregate: {count: count()}

  total:  # tridentctl query topology.yaml words "the cow"
    drpc: words
    operations:
      - explode: {word: words(args)}
      - group_by: [word]
      - state_query: counts
      - filter: count != nil
      - aggregate: {sum: sum(count)}
