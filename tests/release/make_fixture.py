"""Makes a release's fixture: `./run python tests/release/make_fixture.py tests/samples/release-N`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.release_fixture import main

if __name__ == "__main__":
    main(*sys.argv[1:])
