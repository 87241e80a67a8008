"""Block Kit builders whose results Slack accepts, whatever text goes in.

A `str` is never trusted: it cannot ping or link. Only `Markup`, made by the functions in `markup`, can.
`elements` go into the blocks of `layout`, and `surfaces` puts those together:

    surfaces.message(
        "Decide: " + title,
        [
            layout.header(title),
            layout.section(mention("U0123") + ", this needs you: " + bold(why)),
            layout.actions(*(button(o.label, "answer", value=str(o.number)) for o in options)),
        ],
        key="D7",
    )

Words are cut to fit. Identifiers (actions, values, keys) never are: one that is too long raises ValueError.
"""
