"""How passwords are hashed."""

from django.contrib.auth.hashers import Argon2PasswordHasher, get_hasher, identify_hasher


class Argon2idHasher(Argon2PasswordHasher):
    """Argon2id at OWASP's parameters. Django's own take 100 MiB and eight threads for each hash."""

    memory_cost = 19 * 1024  # KiB
    time_cost = 2
    parallelism = 1


def is_outdated(encoded: str) -> bool:
    """Return whether a stored hash was made by an earlier hasher, or with other parameters."""
    current = get_hasher()
    return identify_hasher(encoded).algorithm != current.algorithm or current.must_update(encoded)
