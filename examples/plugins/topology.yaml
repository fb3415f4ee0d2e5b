# Every type here but the state is a plugin of this folder, as is spread().
#
#   ./dice run topology.yaml --dump players
name: dice

spouts:
  throws: {type: dice, players: [ann, bob], throws: "${THROWS:-10}", sides: 100, batch_size: 1000}

states:
  players: {}

sinks:
  archive: {type: folder, path: out}

streams:
  factorise:
    from: throws
    operations:
      - function: {type: factors, input: [score]}
      - sink: archive
      - group_by: [player]
      - persistent_aggregate:
          state: players
          aggregate: {factors: count(), spread: spread(factor)}
