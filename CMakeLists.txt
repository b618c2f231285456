cmake_minimum_required(VERSION 3.20)
project(condep LANGUAGES CXX)

option(CONDEP_WERROR "Treat compiler warnings as errors" OFF)
set(CONDEP_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# The build requirement cmeel-eigen holds Eigen's headers. Without it, the system's will do.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "from importlib.metadata import distribution as d; print(d('cmeel-eigen').locate_file(''))"
  OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(EIGEN_HEADERS Eigen/Cholesky HINTS "${site}/cmeel.prefix/include" PATH_SUFFIXES eigen3
          REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_include_directories(_core PRIVATE cpp)
# Eigen is slow to compile, so only these sources see it.
set_source_files_properties(cpp/numerics/ldl.cpp cpp/numerics/orthonormal.cpp PROPERTIES
  COMPILE_OPTIONS "$<IF:$<BOOL:${MSVC}>,/I,-isystem>${EIGEN_HEADERS}")
target_link_libraries(_core PRIVATE Threads::Threads)

# Fused multiply-adds would round differently on each instruction set, and so change the draws.
# The other two flags change no value, and let loops with roots and selections vectorise.
set(arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(MSVC)
  target_compile_options(_core PRIVATE /W3 /utf-8 /fp:precise $<$<BOOL:${CONDEP_WERROR}>:/WX>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    list(TRANSFORM arithmetic PREPEND /clang:)
    target_compile_options(_core PRIVATE ${arithmetic})
  endif()
else()
  target_compile_options(_core PRIVATE ${arithmetic}
                         -Wall -Wextra -Wshadow $<$<BOOL:${CONDEP_WERROR}>:-Werror>)
endif()

if(CONDEP_SANITIZE)
  target_compile_options(_core PRIVATE -O1 -g1 -fsanitize=${CONDEP_SANITIZE}
                         -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_definitions(_core PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(_core PRIVATE -fsanitize=${CONDEP_SANITIZE})
endif()

install(TARGETS _core LIBRARY DESTINATION condep)
