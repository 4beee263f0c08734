# Builds in build/ and leaves the program at build/kerjoule.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory
TEST_PACKAGES = packages.txt examples/packages.txt tests/packages.txt tests/*/packages.txt

# $(call build,ON|OFF): with or without the tests
build = cmake -S . -B $(BUILD) -DKERJOULE_TESTS=$(1) $(CMAKE_FLAGS) --log-level=WARNING && \
	cmake --build $(BUILD) -j $(JOBS)

.PHONY: all demo test lint bench install deb wheel clean

all:
	@$(call build,OFF)

demo:
	@scripts/install-packages packages.txt examples/packages.txt
	@$(call build,OFF)
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages $(TEST_PACKAGES)
	@$(call build,ON)
	cd $(BUILD) && ctest --output-on-failure --no-tests=error -j $(JOBS)

lint:
	@$(call build,ON)
	@scripts/lint $(BUILD)

bench:
	@scripts/install-packages $(TEST_PACKAGES)
	@$(call build,ON)
	@benchmarks/all $(BUILD)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: all
	cd $(BUILD) && cpack

wheel:
	python3 -m pip wheel --no-deps --wheel-dir $(BUILD) .

clean:
	rm -rf $(BUILD)
