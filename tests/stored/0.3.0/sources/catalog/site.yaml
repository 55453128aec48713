schema_version: 1
publish: released  # a new skill waits for its first release; `all` publishes it at once
# Clients know the catalog by this id. Choose it before the first release.
provider_id: lab
title: lab  # or {en: ..., zh: ...}
# description: What the catalog is for
# publisher: {name: Example Lab, link: https://example.org/, contact: lab@example.org}
languages: [en, zh]  # the first is the language of files without a suffix
# base_url: https://example.org/skills/
# marketplace: true  # also serve plugins to Claude Code and Codex; needs base_url
# repository: https://github.com/example/skills  # published, for source links and provenance
# featured: [ID, ID]  # collections and entries that the home page shows first
# ignore: [evals/, tests/]  # left out of every skill and plugin
