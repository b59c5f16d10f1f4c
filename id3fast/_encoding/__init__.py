"""Turns any table into integer codes and numbers.

`sources` and `frames` read a table as columns of cells; `kinds`, `factorize` and
`numeric` each work on one column; `tables` and `targets` put the results together.
For new rows, `alignment` finds the model's columns, and `tested` encodes those that matter.
"""
