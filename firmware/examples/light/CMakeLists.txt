# The engine in a firmware of your own: see docs/component.md.
cmake_minimum_required(VERSION 3.16)

set(EXTRA_COMPONENT_DIRS ../../components/oido)
set(COMPONENTS main)
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(light)
