schema_version: 1
terms:
  - {en: greets, zh: 作揖}
