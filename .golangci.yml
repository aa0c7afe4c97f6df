version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/gatelog/gatelog]
