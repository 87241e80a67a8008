"""Finds what a diff would destroy: dropped tables and columns, deleted rows, configured paths.

It runs nothing, and flags what it cannot rule out. So a rebuild counts unless a plain copy of every column directly
precedes the drop, a column's conversion may be incomplete, and only an earlier migration shows that a proxy model has
no table. Rails' `revert` and `force: true`, and TypeORM's `changeColumn`, can drop without saying so.
"""
