"""Install, update and remove skills in hosts' folders.

    request - resolve - candidate - decide - step - (ask) - write
                 |                     |
              catalog               checks

`commands` turns what the user typed into requests. `plan` makes steps of them, and writes nothing.
`write` takes the steps. All three stand on `state`, which is what this machine has.
`loaded` finds all that a host loads, whoever placed it.

Nothing is imported here, since `status` must start without cryptography or a network library.
"""
