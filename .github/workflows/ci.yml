name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian, because the Arm tests install arm64 packages beside the host's, and the linters'
    # verdicts depend on their version. The thread sanitizer needs to fix the address layout.
    container:
      image: debian:12
      options: --security-opt seccomp=unconfined
    timeout-minutes: 60
    steps:
      - run: apt-get update -q && apt-get install -qy git ca-certificates
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory "$PWD" && .ci/run
      - run: |
          [ -e build/lib64/libuncanny_cuda.so ] ||
            echo "::notice::Skipped the CUDA back end and its tests: this runner has no nvcc."
  llama:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - run: make test-llama
  chat:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - run: make test-chat
  torch:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - run: make test-torch
