version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - gocyclo
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocyclo:
      min-complexity: 25
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
