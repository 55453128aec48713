"""Check what was built, deployed or installed.

`bundle` checks one skill alone. For a site, `targets` chooses between a checkout's `own_build`, a
`deployed` site and a built folder. All come to `site`, which has workers do the `inspection` of
files and bundles, and checks the `index` and the `marketplace`. `download` fetches a whole site,
for `deployed` and for a mirror.
"""
