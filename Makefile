# A thin front for CMake that first installs the toolchain. CONTRIBUTING.md describes the targets and variables.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# Each is installed from toolchain/*.yml, unless it names a folder of your own.
VK_PREFIX ?= $(CURDIR)/.toolchain
HEAPS_PREFIX ?= $(CURDIR)/.toolchain-heaps
LINT_PREFIX ?= $(CURDIR)/.toolchain-lint
toolchain = $(if $(filter file,$(origin $1)),toolchain/create.sh toolchain/$2.yml "$($1)")

MAKEFLAGS += --no-print-directory
build = cmake --build "$(BUILD)" --parallel $(JOBS) --target

.PHONY: all configure windows arm64 test test-windows test-arm64 coverage demo bench install lint clean

all: configure
	@$(build) all

configure:
	@$(call toolchain,VK_PREFIX,vulkan)
	@cmake -B "$(BUILD)" --log-level=WARNING -DCMAKE_PREFIX_PATH="$(VK_PREFIX)" $(CMAKE_FLAGS)

windows arm64:
	@$(MAKE) BUILD="$(BUILD)-$@" CMAKE_FLAGS="$(CMAKE_FLAGS) --toolchain '$(CURDIR)/cmake/$@.cmake'"

# The unit tests use the modules that they compiled in their native run.
test-windows test-arm64: test-%:
	@$(MAKE) test TESTS=unit/
	@toolchain/cross.sh $* .toolchain-$*
	@$(MAKE) $*
	@cmake --build "$(BUILD)-$*" --parallel $(JOBS) --target test-programs
	@python3 tests/run.py --build "$(BUILD)-$*" --shaders "$(BUILD)/tests/shaders" $(TESTS)

test: all
	@$(call toolchain,HEAPS_PREFIX,heaps)
	@$(build) test-programs
	@HEAPS_PREFIX="$(HEAPS_PREFIX)" python3 tests/run.py --build "$(BUILD)" $(TESTS)

coverage:
	@rm -f $$(find "$(BUILD)-coverage" -name '*.gcda' 2>/dev/null)
	@$(MAKE) test BUILD="$(BUILD)-coverage" CMAKE_FLAGS="$(CMAKE_FLAGS) -DSPVSAN_SANITIZE=coverage"
	@python3 tools/coverage.py "$(BUILD)-coverage" $(MISSED)

demo bench: all
	@$(build) $@

install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

lint: all windows
	@$(call toolchain,LINT_PREFIX,lint)
	@$(build) test-programs
	@PATH="$(LINT_PREFIX)/bin:$$PATH" JOBS=$(JOBS) tools/lint.sh "$(BUILD)"

clean:
	rm -rf "$(BUILD)"
