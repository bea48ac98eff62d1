"""The SQL that some code runs."""

from contextlib import contextmanager

from django.db import connection


@contextmanager
def statements():
    """Yield a list that fills with it. Django's own log lacks what PostgreSQL has prepared."""
    found = []

    def note(execute, sql, *arguments):
        found.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        yield found
