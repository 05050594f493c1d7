"""Real processes under load, with things going wrong: `python -m tests.faults`."""
