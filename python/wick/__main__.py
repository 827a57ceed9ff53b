import sys

from wick.cli import main

sys.exit(main())
