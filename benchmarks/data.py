"""Where the third-party data is."""

import os
from pathlib import Path

DATA = Path(os.environ.get("ENDOQUIZ_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
