schema_version: 1
reviews:
  - criteria: security
    reviewers: ["sha256:a917489544b89e1b1a49c384ef7fc45aea24fd25a1dea1224563e95c267b9888"]
    only_with_powers: true
deny:
  names: [oops]
