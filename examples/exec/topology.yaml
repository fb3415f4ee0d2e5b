# Counts words, with a spout and a function written in Python.
#
#   tridentctl run topology.yaml --drain --dump counts
name: exec

spouts:
  sentences:
    type: exec
    command: [python3, sentences.py]
    fields: {sentence: string}

states:
  counts: {}

streams:
  count_words:
    from: sentences
    operations:
      - shuffle
      - function:
          type: exec
          command: [python3, split.py]
          input: [sentence]
          output: {word: string}
          conf: {shortest: 3}
      - parallelism: 2
      - group_by: [word]
      - persistent_aggregate:
          state: counts
          aggregate: {count: count()}
