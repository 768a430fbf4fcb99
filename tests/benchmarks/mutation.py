"""The long mutation run: `python -m tests.benchmarks.mutation [CASES PER KIND]`."""

import sys
import tempfile
import warnings
from pathlib import Path

from tests.core.io.mutation import outcomes, samples

if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder:
        for kind, (path, read) in samples(Path(folder)).items():
            found = outcomes(path, read, range(count))
            print(
                f"{kind:<48} {found['result']:6} results {found['refusal']:6} refusals", flush=True
            )
