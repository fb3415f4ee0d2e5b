name: trending

spouts:
  posts:
    type: file
    path: posts.jsonl
    fields: {text: string}

states:
  tags: {}

streams:
  count_tags:
    from: posts
    operations:
      - explode: {tag: words(lower(text))}
      - filter: tag startsWith "#"
      - group_by: [tag]
      - persistent_aggregate:
          state: tags
          aggregate: {mentions: count()}

  top_three:
    drpc: top
    operations:
      - state_query: {state: tags, scan: true}
      - first_n: {n: 3, sort_by: mentions, descending: true}
      - project: [tag, mentions]
