# yaml-language-server: $schema=topology.schema.json
name: wordcount

spouts:
  # Add follow: true to keep running, and read lines as they are written.
  sentences: {type: file, path: data/*.txt, format: lines}

states:
  counts: {}

streams:
  # Counts words. Each run adds only the lines that are new.
  count_words:
    from: sentences
    operations:
      - explode: {word: words(lower(line))}
      - group_by: [word]
      - persistent_aggregate:
          state: counts
          aggregate: {count: count()}

  # Answers: tridentctl query topology.yaml words "the cow"
  total:
    drpc: words
    operations:
      - explode: {word: words(lower(args))}
      - group_by: [word]
      - state_query: counts
      - filter: count != nil
      - aggregate: {sum: sum(count)}
