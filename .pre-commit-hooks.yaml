- id: tl-lint
  name: tl-lint
  description: Report mistakes in TileLang kernels for Ascend NPUs and their host code
  entry: tl-lint check --force-exclude
  language: python
  files: &checked_files '\.(py|cpp|cc|c|cce)$|(^|/)(CMakeLists\.txt|(?i:design\.md))$'
  require_serial: true

- id: tl-lint-fix
  name: tl-lint --fix
  description: Apply tl-lint's safe fixes, and report what is left
  entry: tl-lint check --force-exclude --fix
  language: python
  files: *checked_files
  require_serial: true
