#!/usr/bin/env python
import os
import sys
from pathlib import Path

from endoquiz.cli import main

if __name__ == "__main__":
    if sys.argv[1:2] == ["test"]:
        import pytest

        os.chdir(Path(__file__).parent)
        in_parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
        sys.exit(pytest.main(sys.argv[2:] or in_parallel))
    main()
