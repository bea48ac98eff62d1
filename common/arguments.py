"""Arguments that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError


def add_pairs(parser: ArgumentParser, flag: str, shape: str, help: str) -> None:
    """Add a repeatable `--flag LEFT=RIGHT`, parsed as a list of pairs."""

    def pair(text: str) -> tuple[str, str]:
        left, _, right = text.rpartition("=")
        if not left.strip() or not right.strip():
            raise ArgumentTypeError(f"“{text}” is not of the form {shape}")
        return left, right

    parser.add_argument(flag, action="append", default=[], type=pair, metavar=shape, help=help)
