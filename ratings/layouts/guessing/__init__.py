"""Guessing a table's header rows and the roles of its columns, for `detection`."""
