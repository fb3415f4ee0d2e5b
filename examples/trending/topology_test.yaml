topology: topology.yaml

cases:
  - name: keeps the three most mentioned tags, whatever their case
    batches:
      - posts: [{text: "#Storm #ferry #soup"}, {text: "#storm #ferry #tide"}]
      - posts: [{text: "no tags"}, {text: "#STORM #tide"}]
    expect:
      drpc:
        - function: top
          reply: [["#storm", 3], ["#ferry", 2], ["#tide", 2]]
