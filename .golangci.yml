version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - errorlint
    - unconvert
  exclusions:
    presets:
      - std-error-handling # printing, Close, and removing temporary files

formatters:
  enable:
    - gofmt
