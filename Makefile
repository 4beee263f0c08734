# Builds in build/ and leaves the program at build/kerjoule.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

# $(call build,ON|OFF): with or without the tests
build = cmake -S . -B $(BUILD) -DKERJOULE_TESTS=$(1) $(CMAKE_FLAGS) --log-level=WARNING && \
	cmake --build $(BUILD) -j $(JOBS)

.PHONY: all demo test lint install clean

all:
	@$(call build,OFF)

demo:
	@scripts/install-packages packages.txt examples/packages.txt
	@$(call build,OFF)
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages packages.txt examples/packages.txt tests/packages.txt tests/*/packages.txt
	@$(call build,ON)
	cd $(BUILD) && ctest --output-on-failure --no-tests=error -j $(JOBS)

lint:
	@$(call build,ON)
	@scripts/lint $(BUILD)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

clean:
	rm -rf $(BUILD)
