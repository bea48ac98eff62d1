"""When two sign-in names are the same name. Databases differ on that, so it is settled here."""

import unicodedata

from django.db import models

from common.text import tidy

NAME_RULE = "Letters, digits and @ . + - _ '"


def normalize_name(typed: str) -> str:
    """Return a name as it is stored, without what keyboards and pasting add."""
    return unicodedata.normalize("NFKC", tidy(typed)).replace("’", "'").strip()


def name_key(typed: str) -> str:
    """Return a key that is equal for every letter case and Unicode form of a name.

    Keys are stored, so a change here needs a migration that computes them again.
    """
    # Turkish keyboards pair i with İ and ı with I, so all four count as one letter.
    folded = normalize_name(typed).upper().casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFKC", folded)


class NameKeyField(models.TextField[str, str]):
    """A column that the row's `username` generates, in Python since SQL cannot."""

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        key = name_key(model_instance.serializable_value("username"))
        setattr(model_instance, self.attname, key)
        return key
