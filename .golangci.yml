version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nilnesserr, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    nolintlint:
      allow-unused: true # a directive may be needed on one system only
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
