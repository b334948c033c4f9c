- id: fg-scan
  name: fg-hooks scan
  description: Find secrets and credential files among the files of a commit.
  entry: fg-hooks scan --
  language: python
  require_serial: true
- id: fg-scan-staged
  name: fg-hooks scan --staged
  description: Find the secrets and credential files that the staged changes add to the history.
  entry: fg-hooks scan --staged
  language: python
  pass_filenames: false
