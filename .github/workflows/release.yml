name: Firmware and wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  firmware:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        esp-idf: [v5.4.4, v5.5.5, v6.0.2]
        project: [firmware, firmware/examples/light]
    container: espressif/idf:${{ matrix.esp-idf }}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        shell: bash
        run: |
          # shellcheck source=/dev/null
          . "$IDF_PATH/export.sh"
          idf.py -C ${{ matrix.project }} build size

  prebuilt:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the simulator's compiler
        run: |
          curl -fsSL https://apt.llvm.org/llvm.sh | sudo bash -s 22
          sudo apt-get install -y llvm-22 binutils-xtensa-lx106
      - run: pip install .
      - run: oido setup --docker
      - run: python tools/prebuild.py
      - uses: actions/upload-artifact@v4
        with:
          name: prebuilt
          path: prebuilt
          if-no-files-found: error

  wheels:
    needs: prebuilt
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: prebuilt
          path: prebuilt
      - uses: pypa/cibuildwheel@v3.1.4
        env:
          CIBW_BUILD: cp311-* cp312-* cp313-*
          CIBW_SKIP: "*-musllinux_*"
          CIBW_ARCHS: auto64
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

  quick-start:
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
      - run: pip install oido-*-cp312-*.whl
      - name: Build, flash and transcribe, with no ESP-IDF and no Xtensa compiler
        run: |
          oido build
          ls build/*/firmware/oido.bin
          oido flash virtual
          clip=$(python -c "from oidocli.paths import PACKAGE; print(PACKAGE / 'speech/known_answer.flac', end='')")
          oido transcribe "$clip" --board | grep "good morning"
          oido bench speed "$clip"
          oido doctor
