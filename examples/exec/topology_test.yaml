topology: topology.yaml
cases:
  - name: leaves out short words
    batches:
      - sentences: [{sentence: The cow is on the moon.}]
    expect:
      states:
        counts: [{word: the, count: 2}, {word: cow, count: 1}, {word: moon, count: 1}]
