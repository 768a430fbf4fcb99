"""Where the standalone build starts, and its worker processes too."""

import multiprocessing
import sys

from pelvica.app.cli import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    sys.exit(main())
