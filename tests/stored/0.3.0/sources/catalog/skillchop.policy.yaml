schema_version: 1
deny:
  powers: [mcp_server]
