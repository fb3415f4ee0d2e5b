# Adds up each player's points, and keeps the best three in a report and for queries.
#
# `changes` gives the current rows of the totals: a new total withdraws the player's old one.
# So a player who loses points drops down the board, whatever the size of the batches.
name: leaderboard

spouts:
  games:
    type: file
    path: games.csv
    fields: {player: string, points: int}

states:
  totals: {}
  leaders: {}

sinks:
  board: {type: file, path: board.csv, key: [place]}

streams:
  add_up:
    from: games
    operations:
      - group_by: [player]
      - persistent_aggregate: {state: totals, aggregate: {score: sum(points)}}

  best:
    changes: totals
    operations:
      - top: {n: 3, sort_by: [score desc], rank: place}
      - project: [place, player, score]
      - partition_persist: {state: leaders, key: [place]}
      - sink: board

  who_is:
    drpc: place
    operations:
      - state_query: {state: leaders, key: [int(args)], fields: [player, score]}
      - project: [player, score]
