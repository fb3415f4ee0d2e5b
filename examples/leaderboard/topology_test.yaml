topology: topology.yaml
cases:
  - name: a leader who loses points makes room for the fourth
    batches:
      - games: [[Ann, 40], [Bob, 30], [Cho, 20], [Dev, 10]]
      - games: [[Ann, -35]]
    expect:
      sinks:
        board: [[1, Bob, 30], [2, Cho, 20], [3, Dev, 10]]
      drpc:
        - {function: place, args: "3", reply: [[Dev, 10]]}

  - name: a tie goes by name
    batches:
      - games: [[Bob, 10]]
      - games: [[Ann, 10]]
    expect:
      states:
        leaders: [{place: 1, player: Ann}, {place: 2, player: Bob}]
