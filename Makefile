# Every target sets up what it needs in .venv.

SHELL := bash
PYTHON ?= python3
BAZEL ?= .ci/bazel
CLANG ?= clang++-16
OLDEST_GCC ?= g++-11
CORPUS ?= ../shared/corpora/english.txt.gz
FUZZ_SECONDS ?= 10
GOOGLETEST_DIR ?= /usr/src/googletest

VENV := $(CURDIR)/.venv
# Most of what is installed is never imported, so none of it is compiled ahead.
INSTALL := install --quiet --disable-pip-version-check --no-compile
PIP := $(VENV)/bin/python -m pip $(INSTALL)
GTEST := $(GOOGLETEST_DIR)/googletest
STRICT_FLAGS := -std=c++20 -Wall -Werror
TEST_FLAGS := $(STRICT_FLAGS) -pthread -I. -isystem $(GTEST) -isystem $(GTEST)/include
CC_FILES := $(shell find cc -name '*.cc' -o -name '*.h')
CORE_FILES := $(wildcard cc/core/*/*)
LIST_UNITS := $(PYTHON) cc/tools/units.py
UNITS := $(shell $(LIST_UNITS))
CORE_UNITS := $(filter cc/core/%,$(UNITS))
TOKENIZER_UNITS := $(addprefix cc/core/,base vocab text passes trie wordpiece bpe unigram backends/% tokenizer)
FUZZERS := $(patsubst cc/tools/%.cc,%,$(wildcard cc/tools/fuzz_*.cc))
NATIVE_INPUTS := $(filter-out %_test.cc cc/tools/%,$(CC_FILES)) $(wildcard cc/*/*/*.inc cc/tools/units.*) setup.py

# `together` gives the arguments that compile some sources as one, and `unit` those for a named unit.
together = $(firstword $1) $(addprefix -include ,$(wordlist 2,$(words $1),$1))
unit = $(call together,$(or $(ONLY_SOURCES),$(shell $(LIST_UNITS) $1)))

export PATH := $(VENV)/bin:$(PATH)
export PYTHON_BIN_PATH := $(VENV)/bin/python
export TF_CPP_MIN_LOG_LEVEL ?= 2
export CLANG
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow sanitized test-cc test-sanitized test-serving test-threads test-aarch64 \
  test-install test-versions test-all-versions test-torch test-real-model test-macos fuzz lint bench \
  tables wheel proof lint-each-file test-exhaustive test-runtimes test-oldest-gcc release-check

demo: .venv/.package
	TF_CPP_MIN_LOG_LEVEL=3 python examples/demo.py

test: .venv/.dev
	python -m pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal -m 'not slow'

# The back ends differ only in tokenizing and masking, so the second run has the tests of those.
test-slow: .venv/.dev
	python -m pytest -m slow
	TF_BERTPREP_BACKEND=scalar python -m pytest -q tests/ops/test_{google_parity,mask,offsets,tokenize}.py

test-exhaustive: .venv/.dev .venv/apart/torch/.created
	EXHAUSTIVE=1 $(MAKE) test test-slow test-torch

# What is too slow for every change. `test-versions` builds the manylinux wheel.
release-check: test-exhaustive test-versions test-runtimes test-macos lint-each-file

# One build, under ASan and UBSan, for the four targets that follow.
sanitized: .venv/.dev
	CC=$(subst ++,,$(CLANG)) $(BAZEL) build --config=sanitize //... $(FUZZERS:%=//:%)

test-cc: sanitized
	bazel-bin/core_test --gtest_brief=1

# Python and TensorFlow never free what they load.
test-sanitized test-serving: export ASAN_OPTIONS := detect_leaks=0

test-sanitized: sanitized
	.ci/check_sanitized tests/ops/test_raw_ops.py tests/test_numpy.py \
	  $(patsubst %,tests/corpus/test_%.py,formats json tables arrow text_fields compression load_shards)

test-serving: sanitized
	.ci/check_serving

fuzz: sanitized
	set -e; for fuzzer in $(FUZZERS); do \
	  mkdir -p build/$$fuzzer; \
	  bazel-bin/$$fuzzer build/$$fuzzer -dict=cc/tools/fuzz.dict -max_len=1024 -timeout=20 \
	    -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/$$fuzzer. -verbosity=0 \
	    -print_final_stats=1 -print_funcs=0; \
	done

test-threads: build/threads/core_test
	$< --gtest_brief=1

# `NAME_COMPILE` makes the objects and the program of one kind of build.
threads_COMPILE := $(CXX) -fsanitize=thread
aarch64_COMPILE := aarch64-linux-gnu-g++

build/threads/tests.o: ONLY_SOURCES := cc/core/base/threads_test.cc cc/core/tokenizer/vocab_cache_test.cc
build/threads/core_test: $(patsubst %,build/threads/%.o,tests $(filter $(TOKENIZER_UNITS),$(CORE_UNITS)))

test-aarch64: build/aarch64/core_test
	qemu-aarch64 -L /usr/aarch64-linux-gnu $< --gtest_brief=1

build/aarch64/core_test: $(patsubst %,build/aarch64/%.o,tests $(CORE_UNITS))

define build_rules
build/$1/%.o: $(CORE_FILES)
	@mkdir -p $$(@D)
	@$($1_COMPILE) $(TEST_FLAGS) $$(if $$(filter tests,$$*),-O0,-O2) -c -o $$@ $$(call unit,$$*)

build/$1/core_test:
	@$($1_COMPILE) $(TEST_FLAGS) -o $$@ $$^ $(GTEST)/src/gtest-all.cc $(GTEST)/src/gtest_main.cc
endef
$(foreach kind,threads aarch64,$(eval $(call build_rules,$(kind))))

# Runs the compiler command $1 on each unit of the package.
compile_package = set -e; includes=$$(python -m pybind11 --includes); \
  for unit in $(foreach each,$(filter-out tests cc/tools/%,$(UNITS)),'$(call unit,$(each))'); do \
    $1 -I. $$includes $$unit; \
  done

test-oldest-gcc: .venv/.dev
	@$(call compile_package,$(OLDEST_GCC) $(STRICT_FLAGS) -fvisibility=hidden -fsyntax-only)

# Compiles the package, and runs none of it.
test-macos: .venv/.dev .venv/apart/zig
	@mkdir -p build/macos
	@$(call compile_package,.venv/apart/zig/ziglang/zig c++ -target aarch64-macos.12.0 \
	  $(STRICT_FLAGS) -O0 -g0 -Wno-nullability-completeness -c -o build/macos/last.o)

# The wheel is built from the sdist, so this checks both. `test-versions` builds in isolation.
test-install: .venv/.dev
	rm -rf dist
	python -m build --quiet --no-isolation
	.ci/check_install dist/*.whl

wheel: .venv/.wheel
	rm -rf build/sdist wheelhouse
	python -m build --quiet --no-isolation --sdist --outdir build/sdist
	.ci/build_wheel python build/sdist/*.tar.gz wheelhouse

proof: wheel
	.ci/prove $(CURDIR)/wheelhouse/*.whl $(CORPUS)
	.ci/prove git+file://$(CURDIR) $(CORPUS)

test-versions: test-install
	.ci/check_versions 3.10:floors

test-runtimes: .venv/.dev
	.ci/check_runtimes

# Each TensorFlow under each Python that it exists for.
test-all-versions: test-install
	set -f; .ci/check_versions 3.13:tensorflow-cpu \
	  $(foreach python,3.10 3.11 3.12,$(python):tensorflow==2.16.* $(python):tensorflow==2.19.*) \
	  $(foreach python,3.10 3.11 3.12 3.13 3.14,$(python):tensorflow==2.22.*)

test-torch: .venv/.package .venv/apart/torch/.created
	PYTHONPATH=$(CURDIR) .venv/apart/torch/bin/python -m pytest tests/huggingface tests/pytorch \
	  tf_bertprep/torch

test-real-model: .venv/.dev .venv/apart/real-model
	PYTHONPATH=.venv/apart/real-model python tests/proof/real_model.py $(CORPUS)

# Takes a line for each unit: its first file, and the arguments that include the others.
tidy = xargs -P 2 -L 1 bash -c 'clang-tidy --quiet $1 $$0 -- "$$@" -std=c++20 -I. \
  $$(python -m pybind11 --includes | sed "s/-I/-isystem /g") -isystem $(GTEST)/include \
  -isystem $(VENV)/lib/python*/site-packages/tensorflow/include'

lint: .venv/.dev
	ruff check
	ruff format --check
	mypy
	@clang-format --dry-run --Werror $(CC_FILES)
	@printf '%s\n' $(foreach each,$(UNITS),'$(strip $(call unit,$(each)))') | \
	  $(call tidy,--checks=-bugprone-suspicious-include)

# A few checks look only at a unit's first file, and this shows that each file has its includes.
lint-each-file: .venv/.dev
	@printf '%s\n' $(filter %.cc,$(CC_FILES)) | $(tidy)

bench: .venv/.bench .venv/apart/trainer .venv/apart/torch/.bench
	python -m benchmarks $(ARGS)

tables: .venv/apart/torch/.created
	set -e; for name in unicode huggingface step class; do \
	  .venv/apart/torch/bin/python cc/tools/generate_$${name}_tables.py > cc/core/text/tables.new; \
	  mv cc/core/text/tables.new cc/core/text/$${name}_tables.inc; \
	done

.venv/.created:
	$(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'
	touch $@

.venv/.package: pyproject.toml $(NATIVE_INPUTS) | .venv/.created
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PIP) --group build
	$(PIP) --no-build-isolation --editable .
	touch $@

.venv/.wheel: pyproject.toml | .venv/.created
	$(PIP) --group wheel
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml | .venv/.package
	$(PIP) --group $*
	touch $@

# Groups that would clash with the others, or change how they import.
.venv/apart/%: | .venv/.created
	$(PIP) --target $@ --group $*

# An environment with PyTorch, and with all that the package needs but TensorFlow.
.venv/apart/torch/.created: pyproject.toml | .venv/.dev
	$(PYTHON) -m venv --without-pip $(@D)
	python -m pip --python $(@D) $(INSTALL) --group torch
	echo tensorflow | uv pip install --quiet --python $(@D) --excludes - --requirement pyproject.toml
	touch $@

.venv/apart/torch/.bench: .venv/apart/torch/.created
	python -m pip --python $(@D) $(INSTALL) --group bench-torch
	touch $@
