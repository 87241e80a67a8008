"""`python -m chatops` is `relay`, for Relay's own child processes."""

import sys

from chatops.cli.main import main

sys.exit(main())
