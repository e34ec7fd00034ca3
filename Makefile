# The front door: each target installs what it lacks, then drives CMake. docs/development.md describes the variables.
CUDA ?= auto
CUDA_ARCHITECTURES ?= auto
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
GPU_JOBS ?= 6
export CUDA CUDA_ARCHITECTURES

ifneq ($(wildcard ../shared/data),)
export CUZK_TEST_DATA ?= $(abspath ../shared)
endif

CTEST = scripts/test.sh build --parallel $(JOBS)

.PHONY: all configure test-tools gpu-tools demo test test-gpu test-reference test-full lint format release package install clean
.NOTPARALLEL:

all: configure
	cmake --build build --parallel $(JOBS)

configure:
	@scripts/setup.sh build
	@scripts/configure.sh build $(CMAKE_FLAGS)

test-tools:
	@scripts/setup.sh build test

gpu-tools:
	@scripts/setup.sh gpu

demo: configure
	cmake --build build --parallel $(JOBS) --target cuzk_product
	@scripts/demo.sh build/cuzk

test: test-tools all
	$(CTEST) --label-exclude 'slow|reference'

# Each test that runs takes a CUDA context, so a small card limits their number, not the cores.
test-gpu: gpu-tools all
	CUZK_SKIPS=none scripts/test.sh build --parallel $(GPU_JOBS) --label-regex gpu

test-reference: test-tools all
	reference=$$(scripts/reference.sh) && CUZK_REFERENCE=$$reference $(CTEST) --label-regex reference --label-exclude slow

test-full: test-tools all
	@scripts/setup.sh watch
	reference=$$(scripts/reference.sh) && CUZK_REFERENCE=$$reference $(CTEST) --timeout 7200

lint: test-tools all
	scripts/lint.sh build

format:
	@scripts/setup.sh lint
	git ls-files -z '*.c' '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format-19 -i

release:
	@scripts/setup.sh build
	CUDA=$(subst auto,on,$(CUDA)) CUDA_ARCHITECTURES=$(subst auto,release,'$(CUDA_ARCHITECTURES)') \
		scripts/configure.sh build-release -DCUZK_STATIC=ON -DBUILD_TESTING=OFF $(CMAKE_FLAGS)
	cmake --build build-release --parallel $(JOBS) --target cuzk_product
	scripts/check-portable.sh build-release/cuzk
	scripts/check-portable.sh build-release/libcuzk.so

package: release
	@scripts/setup.sh package
	rm -f build-release/cuzk_*.deb
	cd build-release && cpack

# It builds nothing, so that under sudo only the manifest becomes root's.
install:
	cmake --install build --prefix $(PREFIX)

clean:
	rm -rf build build-release build-asan build-tsan build-fuzz
