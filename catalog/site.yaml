schema_version: 1
provider_id: skillchop
title: {en: The skillchop catalog, zh: skillchop 技能目录}
description:
  en: Skills for publishing and reviewing agent skills, and a small set for air-quality research.
  zh: 用于发布和审查智能体技能的技能，以及一组空气质量研究技能。
publisher:
  name: {en: The skillchop project, zh: skillchop 项目}
languages: [en, zh]
featured: [publish-catalog, air-quality, review-skill, plugin:vet-skill]
categories:
  air-quality: {en: Air quality, zh: 空气质量}
  data-processing: {en: Data processing, zh: 数据处理}
  emission-accounting: {en: Emission accounting, zh: 排放核算}
  emissions: {en: Emissions, zh: 排放}
  review: {en: Review, zh: 审查}
  skill-management: {en: Skill management, zh: 技能管理}
adapters:
  - pm25_daily@sha256:15482425a4c481dfc4810b783e255fb7ed26cb5eee217fdcba49e9229ac84f7c
  - emission_accounting@sha256:ce99397063355bb44d6c4b4fbd46048e13216c5ced1b12bf63879caafc5ed252
reviewers:
  Claude (AI): "sha256:fe33ff2607e0ca78ba1157b0311293783c4e64b7344c27737b78082d6f14b32f"
