PORT ?= 8000
PYTHON ?= python3
READY := .venv/.installed

.PHONY: run test bench faults

run: $(READY)
	exec .venv/bin/python manage.py demo --port $(PORT)

test: $(READY)
	.venv/bin/python -m pytest

bench: $(READY)
	.venv/bin/python -m benchmarks

faults: $(READY)
	.venv/bin/python -m tests.faults

$(READY): requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Endcap needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --disable-pip-version-check -r requirements.txt
	touch $@
