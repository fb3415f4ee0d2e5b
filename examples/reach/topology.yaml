# The reach of a URL is the number of people who follow someone who posted it.
name: reach

states:
  posters:
    type: table
    path: posts.csv
    key: [url]
    fields: {url: string, poster: string}
  followers:
    type: table
    path: follows.csv
    key: [poster]
    fields: {poster: string, follower: string}

streams:
  reach:
    drpc: reach
    operations:
      - map: {url: args}
      - state_query: posters
      - shuffle
      - state_query: followers
      - parallelism: 4
      - aggregate: {reach: count_distinct(follower)}
