import sys

from jostle.runtime.cli.commands import main

sys.exit(main())
