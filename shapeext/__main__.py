import sys

from shapeext.cli.main import main

sys.exit(main())
