site_name: skillchop
site_dir: build/manual
theme: {name: readthedocs, highlightjs: false}
exclude_docs: "*.py"
extra_css: [manual.css]
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
nav:
  - Home: index.md
  - Start here:
      - Tutorial: tutorial.md
      - 入门教程: tutorial_ZH.md
      - Concepts: concepts.md
  - Guides:
      - guides/publish.md
      - guides/curate.md
      - guides/project.md
      - guides/research.md
      - guides/lost-key.md
  - Installing: [repositories.md, catalogs.md, search.md, install.md, hosts.md, running.md]
  - Judging a skill: [trust.md, powers.md, tokens.md]
  - Teams: [audit.md, reviews.md, policy.md]
  - Writing a catalog: [sources.md, skills.md, plugins.md, tools.md, import.md]
  - Publishing: [site.md, releases.md, deploy.md, marketplaces.md]
  - Programs: [commands.md, diagnostics.md, read.md, formats.md, axi.md]
  - skillchop itself: [tested.md, performance.md, architecture.md]
