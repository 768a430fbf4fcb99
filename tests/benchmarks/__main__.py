"""Every benchmark of speed that needs no data, in turn. Run nothing else meanwhile.

    xvfb-run -a -s "-screen 0 1600x950x24" uv run --group peers python -m tests.benchmarks

Each is also a script of its own, as are those that measure accuracy or need a data set.
"""

import subprocess
import sys

BENCHMARKS = (
    "wide",
    "memory",
    "window",
    "stalls",
    "worklist",
    "loading",
    "slic",
    "motion speed",
    "registration 11",
    "tofts",
    "metrics",
)

for benchmark in BENCHMARKS:
    name, *arguments = benchmark.split()
    print(f"\n{benchmark}", flush=True)
    subprocess.run([sys.executable, "-m", f"{__package__}.{name}", *arguments], check=True)
