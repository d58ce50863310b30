"""Stands in for a checked program: `finder.py STEP...`, where a step is `error:LINE`,
`warning:LINE`, `fork`, `crash` or `exit:STATUS`."""

import os
import signal
import sys

from tofrom.options import from_environment
from tofrom.report.finding import Finding, Location
from tofrom.report.recorder import Recorder

recorder = Recorder(from_environment())
status = 0
for step in sys.argv[1:]:
    action, _, number = step.partition(":")
    if action == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    elif action == "fork":
        if os.fork() == 0:
            break
        os.wait()
    elif action == "exit":
        status = int(number)
    else:
        kind = "stale-read" if action == "error" else "mapping-leak"
        place = Location("/project/solver.c", int(number), 3, "solve")
        recorder.record(Finding(kind, "y is wrong", place, "y", action))
recorder.close()
sys.exit(status)
