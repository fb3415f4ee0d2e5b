# Run with: tridentctl test topology_test.yaml
topology: topology.yaml

cases:
  - name: counts across batches
    # These rows stand in for the files.
    batches:
      - sentences: [{line: The cow}]
      - sentences: [{line: the moon}]
    expect:
      states:
        counts:
          - {word: the, count: 2}
          - {word: cow, count: 1}
          - {word: moon, count: 1}
      drpc:
        - {function: words, args: the cow, reply: [[3]]}
