# A thin front to CMake. Each target installs what it needs, if that is missing.

JOBS ?= $(shell nproc)
VENV := $(or $(UNCANNY_VENV),$(CURDIR)/build/venv)
# The benchmark's peers are the newest, while the tests hold PyTorch to torch_npu's release.
PEERS := $(or $(UNCANNY_BENCH_VENV),$(CURDIR)/build/bench-venv)

# $(call build,FOLDER,OPTIONS) and $(call run_ctest,FOLDER,OPTIONS,LAUNCHER)
build = cmake -S . -B $(1) $(2) $(CMAKE_ARGS) && cmake --build $(1) --parallel $(JOBS)
run_ctest = cd $(1) && $(3) ctest --output-on-failure --no-tests=error --parallel $(JOBS) $(2)
with_python = -DUNCANNY_PYTHON=ON -DPython_EXECUTABLE="$(1)/bin/python" \
              -DUNCANNY_BENCH=ON -DCMAKE_PREFIX_PATH="$(1)"
CHECKED = -DUNCANNY_TESTS=ON -DUNCANNY_GLOO=OFF -DCMAKE_BUILD_TYPE=Checked \
          -DCMAKE_C_FLAGS_CHECKED="-O1 -g1" -DCMAKE_CXX_FLAGS_CHECKED="-O1 -g1" \
          -DUNCANNY_CASES_PYTHON="$(VENV)/bin/python"

.PHONY: sdk demo wheel test-tools test test-build test-address test-thread test-arm llama \
        test-llama bench bench-llama chat-build chat test-chat bench-chat torch-build torch \
        test-torch bench-torch gpu accuracy clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

# Only HCCL needs Gloo, so the rest is built where that cannot be installed.
sdk:
	scripts/install-packages.sh build
	scripts/install-packages.sh gloo || true
	$(call build,build)
	cmake --install build --prefix "$(CURDIR)/build/sdk" >/dev/null
	@echo "The SDK is in build/sdk. Select it with:"
	@echo "  source build/sdk/ascend-toolkit/set_env.sh && source build/sdk/nnal/atb/set_env.sh"

# The examples need no JSON, so a machine that cannot install its library still runs them.
demo: sdk
	-scripts/install-packages.sh json
	examples/demo.sh build/sdk build/demo

wheel:
	scripts/install-packages.sh wheel
	scripts/python-env.sh wheel
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/wheel.sh "$(VENV)/bin/python" dist $(ARGS)

test-tools:
	scripts/install-packages.sh test
	scripts/python-env.sh test
	scripts/torch-env.sh build/sdk build/torch

test-build: test-tools
	$(call build,build,-DUNCANNY_TESTS=ON -DUNCANNY_EXAMPLES=ON $(call with_python,$(VENV)))

test: test-build
	$(call run_ctest,build)
	"$(VENV)/bin/pytest" -v --numprocesses $(JOBS) --dist loadfile

# The portable vectors get the 16 lanes of AVX-512 here, for machines that lack it.
test-address: test-tools
	$(call build,build/address,$(CHECKED) -DUNCANNY_SANITIZE="address$(comma)undefined" \
	    -DUNCANNY_PORTABLE_LANES=16 \
	    -DUNCANNY_WITHOUT=$(shell grep -q avx512bw /proc/cpuinfo || echo avx512))
	$(call run_ctest,build/address)

# The sanitizer of GCC 12 cannot start under the wide address randomisation of new kernels.
test-thread: test-tools
	$(call build,build/thread,$(CHECKED) -DUNCANNY_SANITIZE=thread -DUNCANNY_WITHOUT=avx2)
	$(call run_ctest,build/thread,,setarch -R)

test-arm: test-tools
	scripts/install-packages.sh arm
	$(call build,build/arm,$(CHECKED) -DCMAKE_TOOLCHAIN_FILE=cmake/Arm.cmake)
	$(call run_ctest,build/arm)

# llama.cpp, unchanged, on a real model. The first run downloads and builds for over ten minutes.
llama: sdk
	scripts/install-packages.sh test
	scripts/python-env.sh llama
	JOBS=$(JOBS) scripts/llama-env.sh build/sdk build/llama

test-llama: llama
	"$(VENV)/bin/pytest" -v tests/llama

bench-llama: llama
	"$(VENV)/bin/python" -m bench.llama $(ARGS)

# A Hugging Face model as ATB graphs.
IN_SDK = bash -c '. "$$0/ascend-toolkit/set_env.sh" && . "$$0/nnal/atb/set_env.sh" && exec "$$@"' \
         "$(CURDIR)/build/sdk"
chat-build: sdk
	scripts/install-packages.sh test
	mkdir -p build/chat && cd build/chat && $(IN_SDK) ../../examples/chat/build.sh

chat: chat-build
	scripts/python-env.sh chat
	$(IN_SDK) "$(VENV)/bin/python" examples/chat/chat.py --program build/chat/chat_demo $(ARGS)

test-chat: chat-build
	scripts/python-env.sh llama
	"$(VENV)/bin/pytest" -v tests/chat/smollm

bench-chat: chat-build
	scripts/python-env.sh llama
	"$(VENV)/bin/python" -m bench.chat $(ARGS)

# PyTorch through torch_npu, on real models. build/torch/bin/python also runs programs of your own.
torch-build: sdk
	scripts/install-packages.sh test
	scripts/python-env.sh torch
	scripts/torch-env.sh build/sdk build/torch

torch: torch-build
	build/torch/bin/python examples/pytorch/finetune.py $(ARGS)

test-torch: torch-build
	scripts/install-packages.sh speech
	build/torch/bin/python -m pytest -v tests/torch/weights

bench-torch: torch-build
	scripts/install-packages.sh bench
	build/torch/bin/python -m bench.programs $(ARGS)

bench:
	scripts/install-packages.sh bench
	UNCANNY_VENV="$(PEERS)" scripts/python-env.sh bench
	dnnl=$$(scripts/onednn.sh "$(CURDIR)/build/onednn" "$(PEERS)") && \
	    $(call build,build,$(call with_python,$(PEERS)) -Ddnnl_DIR="$$dnnl")
	"$(PEERS)/bin/python" -m bench --build build $(ARGS)
	if nvidia-smi -L >/dev/null 2>&1; then PYTHONPATH=build/python "$(PEERS)/bin/python" -m bench.gpu; fi

# Installs nothing: it needs only nvcc, CMake and a PYTHON with PyTorch.
gpu:
	JOBS=$(JOBS) scripts/gpu.sh $(ARGS)

accuracy:
	scripts/install-packages.sh build
	$(call build,build,-DUNCANNY_BENCH=ON)
	cmake --build build --target accuracy

clean:
	rm -rf build

comma := ,
