# The board's firmware. `oido build` runs this project; so does `idf.py build`.
cmake_minimum_required(VERSION 3.16)

set(COMPONENTS main) # and what it requires: no Wi-Fi, no Bluetooth
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
# `oido flash` knows its own firmware by this name.
project(oido VERSION 0.1.0)
