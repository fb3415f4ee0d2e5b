topology: topology.yaml
cases:
  - name: spreads grow across batches
    batches:
      - throws: [{player: ann, score: 12}, {player: bob, score: 1}]
      - throws: [{player: ann, score: 97}]
    expect:
      states:
        players: [{player: ann, factors: 4, spread: 95}]
