"""`make bench`, or `python -m benchmarks [NAME...]`. Run it on an otherwise idle machine."""

import os
import subprocess
import sys

NAMES = ("pages", "loop", "sampler", "refit", "mixture", "experiments", "admin", "importing")

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen) - set(NAMES):
    sys.exit(f"There is no benchmark called {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}.")
environment = {"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ)
# A process for each, so that none inherits another's memory or Django settings.
failed = [name for name in chosen if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"], env=environment)]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
