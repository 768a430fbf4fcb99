import sys

from pelvica.app.cli import main

sys.exit(main())
