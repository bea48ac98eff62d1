"""Errors whose message is written for the user."""


class Refusal(Exception):
    """The request cannot be met. The message names the cause and, where it can, the remedy."""


class Conflict(Refusal):
    """The request contradicts something that has already happened."""
