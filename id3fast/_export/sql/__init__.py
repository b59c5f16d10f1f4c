"""The tree as one SQL expression.

`expression` puts it together. `cases` follows one path. Where C4.5 shares a row among branches,
`blend` adds up their answers. `columns` writes the conditions, in the words of one of the
`dialects`.
"""
