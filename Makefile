PYTHON ?= python3
CLANG_FORMAT ?= clang-format-22
MINGW ?= x86_64-w64-mingw32-gcc
PYTEST_FLAGS ?= -n auto

BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
MODULES := $(filter-out module,$(basename $(notdir $(wildcard native/*.cmake))))
FLOCK := $(shell command -v flock)

.PHONY: demo test lint format native docs windows-check clean

test: native
	"$(BIN)/pytest" $(PYTEST_FLAGS)

# Installs the tool alone, unless `make test` has installed it for development.
demo:
	test -d .venv || $(PYTHON) -m venv .venv
	if test -f $(INSTALLED); then $(MAKE) native; else "$(BIN)/python" -m pip install --quiet .; fi
	"$(BIN)/oido" build --profile starter --no-firmware
	"$(BIN)/oido" flash virtual
	"$(BIN)/oido" transcribe src/oidocli/speech/check.flac --port virtual

lint: $(INSTALLED)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	git ls-files '*.c' '*.h' | xargs $(CLANG_FORMAT) --dry-run --Werror

format: $(INSTALLED)
	"$(BIN)/ruff" check --fix-only
	"$(BIN)/ruff" format
	git ls-files '*.c' '*.h' | xargs $(CLANG_FORMAT) -i

docs: $(INSTALLED)
	"$(BIN)/python" tools/command_reference.py > docs/commands.md
	"$(BIN)/python" tools/profile_table.py
	"$(BIN)/python" tools/profile_plot.py

# Compiles and links each module's C for Windows, less its Python binding.
windows-check: $(INSTALLED)
	cmake -S native/windows -B .native/windows -G Ninja --log-level=WARNING \
	    -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$(MINGW) "-DCMAKE_MAKE_PROGRAM=$(BIN)/ninja"
	cmake --build .native/windows

# Each module has a build folder and a lock of its own, so one that is broken holds up no other.
native: $(INSTALLED)
	@$(MAKE) --no-print-directory --keep-going $(MODULES:%=native-%)

native-%: $(INSTALLED)
	@mkdir -p .native/$*
	@$(if $(FLOCK),$(FLOCK) .native/$*.lock) sh -c ' \
	    { test -f .native/$*/build.ninja || cmake -B .native/$* -G Ninja --log-level=WARNING \
	        -DOIDO_MODULES=$* -DOIDO_DEVELOP=ON "-DPython_EXECUTABLE=$(BIN)/python" \
	        "-DCMAKE_MAKE_PROGRAM=$(BIN)/ninja"; } && cmake --build .native/$*'

$(INSTALLED): pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable '.[dev,train]' \
	    --config-settings wheel.cmake=false --config-settings editable.mode=inplace
	touch $@

clean:
	rm -rf .native src/oidocli/native/*.so
