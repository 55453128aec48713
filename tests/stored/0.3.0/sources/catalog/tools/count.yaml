schema_version: 1
tool_id: count
title: Count
description: Counts things.
category: test
skill_id: count
owner_role: tester
implementation_status: implemented
registration_status: registered
entrypoint: {kind: python_script, path: skills/count/count.py}
input_schema: {type: object}
output_schema: {type: object}
authentication: {method: none}
effects: {reads: [], writes: [], network: false}
documentation: skills/count/SKILL.md
execution: {enabled: true, adapter: count}
