"""A git repository or a plain folder as an open catalog. Nobody has signed either.

`sources` has the two kinds, which differ in how they get a tree of skills. `catalog` answers for
such a tree: `folders` says what a folder stands for, `skills` reads only those that a request
needs, and `examine` looks through their bytes. A catalog's checkout also has `yanks` and `reviews`.
`index` composes what readers need.
"""
