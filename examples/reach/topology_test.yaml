topology: topology.yaml

cases:
  - name: a follower of two posters counts once
    # These rows stand in for the two files.
    states:
      posters: [[a.example, ana], [a.example, ben], [b.example, cho]]
      followers: [[ana, eli], [ben, eli], [ben, fay]]
    expect:
      drpc:
        - {function: reach, args: a.example, reply: [[2]]}
        - {function: reach, args: b.example, reply: [[0]]}

  - name: without stand-ins, the files are read
    expect:
      drpc: [{function: reach, args: example.com/tides, reply: [[4]]}]
