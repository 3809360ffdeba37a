"""A take-off: several symbols counted together, with the user's marks and areas.

`plan` is what the user has decided, and `storage` keeps it. `counting` applies it to the searches'
rankings, which gives a `count`. `following` keeps it in step with moved and revised drawings.
"""
