schema_version: 1
collections:
  - id: air-quality
    title: {en: Air-quality research, zh: 空气质量研究}
    description:
      en: Get station data, turn hourly PM2.5 into daily means, and account for emissions.
      zh: 获取站点数据，由 PM2.5 小时值计算日均值，并核算排放量。
    members:
      - air-quality-data
      - pm25*
      - emission*
      - method:*
      - dataset:*
  - id: publishing
    title: {en: Publishing skills, zh: 发布技能}
    description:
      en: Review a skill, then publish it in a signed catalog.
      zh: 审查技能，并将其发布到带签名的技能目录。
    members:
      - publish-catalog
      - review-skill
      - tool:skill_review_report
  # With a plugin's id, it gives that plugin's title and summary in each language.
  - id: vet-skill
    title: {en: Vet a skill, zh: 技能安检}
    description:
      en: Have a third-party skill read by an agent that can only read, and get a report before you install it.
      zh: 安装第三方技能之前，先让一个只读的智能体通读一遍，给出报告。
    members: []
