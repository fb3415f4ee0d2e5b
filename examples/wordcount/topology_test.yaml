topology: topology.yaml

cases:
  - name: counts across batches
    batches:
      - sentences: [{line: the cow}]
      - sentences: [{line: the moon}]
    expect:
      states:
        counts: [{word: the, count: 2}, {word: cow, count: 1}, {word: moon, count: 1}]
      drpc:
        - {function: words, args: the cow, reply: [[3]]}
        - {function: words, args: dog, reply: [[0]]}
