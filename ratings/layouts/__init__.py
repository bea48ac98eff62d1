"""From a table of any layout to ratings.

`detection` describes the table as a `Layout`, the user's `Choices` correct it, and `reading`
follows it. The rest serves those three.
"""
