# Only what is listed here is published. `skillchop init` adds new skills and keeps your lines.
schema_version: 1
skills:
  - plugins/tides/skills/tides/SKILL.md
  - skills/count/SKILL.md
  - skills/hello/SKILL.md
  - skills/oops/SKILL.md
plugins:
  - plugins/tides
