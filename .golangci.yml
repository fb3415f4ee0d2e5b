version: "2"

run:
  tests: true
  build-tags: [flink, integration, torture]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused
  settings:
    errcheck:
      exclude-functions:
        # A bufio.Writer keeps its first error for Flush to return.
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
        - fmt.Fprintf(*bufio.Writer)
    misspell:
      locale: UK
      # Names that other people chose.
      ignore-rules: [analyze, artifact, artifacts, authorization, unauthorized, canceled, color, materialized, serialize]
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tridentctl]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
