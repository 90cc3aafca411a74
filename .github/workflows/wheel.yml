name: Wheel
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The wheel needs the builder's glibc or a later one, and no older Debian has Gloo.
    container: debian:12
    timeout-minutes: 30
    steps:
      - run: apt-get update -q && apt-get install -qy git ca-certificates make
      - uses: actions/checkout@v6
      - run: make wheel
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
  install:
    needs: build
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: python:3.13-slim # which has neither a compiler nor Gloo
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: wheel-${{ matrix.runner }}
      - run: pip install ./*.whl && uncanny test && python -m unittest uncanny.golden
