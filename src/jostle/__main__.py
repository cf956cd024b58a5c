import sys

from jostle.runtime.cli import main

sys.exit(main())
