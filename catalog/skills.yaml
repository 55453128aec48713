schema_version: 1
skills:
  - skills/air-quality-data/SKILL.md
  - skills/emission-accounting/SKILL.md
  - skills/pm25-daily/SKILL.md
  - skills/publish-catalog/SKILL.md
  - skills/review-skill/SKILL.md
plugins:
  - plugins/*
