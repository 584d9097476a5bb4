# Every target sets up what it needs in .venv.

PYTHON ?= python3
BAZEL ?= .ci/bazel
GOOGLETEST_DIR ?= /usr/src/googletest

VENV := $(CURDIR)/.venv
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check
GTEST := $(GOOGLETEST_DIR)/googletest
CC_FILES := $(wildcard cc/*/*.cc cc/*/*.h)
NATIVE_INPUTS := $(filter-out %_test.cc cc/tools/%,$(CC_FILES)) $(wildcard cc/*/*.inc) setup.py

export PATH := $(VENV)/bin:$(PATH)
export PYTHON_BIN_PATH := $(VENV)/bin/python
export TF_CPP_MIN_LOG_LEVEL ?= 2

.PHONY: demo test test-cc test-aarch64 test-install test-versions test-all-versions lint bench tables

demo: .venv/.package
	python examples/demo.py

test: .venv/.dev
	python -m pytest --cache-clear
	TF_BERTPREP_BACKEND=portable python -m pytest

test-cc: .venv/.dev
	$(BAZEL) test --config=sanitize //:core_test
	$(BAZEL) build //...
	.ci/check_serving

test-aarch64: build/aarch64/core_test
	qemu-aarch64 -L /usr/aarch64-linux-gnu $< --gtest_brief=1

build/aarch64/core_test: $(wildcard cc/core/*)
	mkdir -p $(@D)
	aarch64-linux-gnu-g++ -std=c++20 -O2 -Wall -Werror -pthread -o $@ \
	  -I. -isystem $(GTEST) -isystem $(GTEST)/include \
	  $(filter %.cc,$^) $(GTEST)/src/gtest-all.cc $(GTEST)/src/gtest_main.cc

# The wheel is built from the sdist, so this checks both.
test-install: .venv/.dev
	rm -rf dist
	python -m build --quiet
	.ci/check_install dist/*.whl

test-versions: test-install
	.ci/check_versions '3.10:tensorflow==2.16.*'

# Each TensorFlow under each Python that it exists for.
test-all-versions: test-install
	set -f; .ci/check_versions 3.13:tensorflow-cpu \
	  $(foreach python,3.10 3.11 3.12,$(python):tensorflow==2.16.* $(python):tensorflow==2.19.*) \
	  $(foreach python,3.10 3.11 3.12 3.13,$(python):tensorflow==2.22.*)

lint: .venv/.dev
	ruff check
	ruff format --check
	mypy
	clang-format --dry-run --Werror $(CC_FILES)
	printf '%s\n' $(filter %.cc,$(CC_FILES)) | xargs -P 2 -I {} clang-tidy --quiet {} -- \
	  -std=c++20 -I. $$(python -m pybind11 --includes | sed 's/-I/-isystem /g') \
	  -isystem $(GTEST)/include -isystem $(VENV)/lib/python*/site-packages/tensorflow/include

bench: .venv/.bench .venv/tokenizers-0.22
	python -m benchmarks $(ARGS)

tables:
	$(PYTHON) cc/tools/generate_unicode_tables.py > cc/core/unicode_tables.new
	mv cc/core/unicode_tables.new cc/core/unicode_tables.inc

.venv/.created:
	$(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'
	touch $@

.venv/.package: pyproject.toml $(NATIVE_INPUTS) | .venv/.created
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PIP) --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml | .venv/.package
	$(PIP) --group $*
	touch $@

# The last release that has a trainer, beside the one that tokenizes fastest.
.venv/tokenizers-0.22: | .venv/.created
	$(PIP) --no-deps --target $@ 'tokenizers==0.22.*'
