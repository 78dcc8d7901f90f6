"""This package imports another agent's home, or a chat service's export.

An import has three stages. `sources` recognises the source and has one of the `readers` gather it into `Findings`.
`plan` then compares the findings with this home. Once the owner has agreed, `placement` writes the planned files and
settings, and the messages, which have waited in a `spool`, are sent to the resident.
"""
