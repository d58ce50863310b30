"""`python -m tofrom.cli`, which works when the `tofrom` command is not on PATH."""

import sys

from tofrom.cli.main import main

sys.exit(main())
