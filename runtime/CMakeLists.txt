cmake_minimum_required(VERSION 3.22)
project(edgegcn VERSION 0.2.0 LANGUAGES NONE)

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
  message(FATAL_ERROR "edgegcn needs a C++17 compiler. On JetPack, Ubuntu or Debian: sudo apt install g++")
endif()
enable_language(CXX)

option(EDGEGCN_FOR_PYTHON "Build only the library, for the Python package" OFF)
# It is only headers. pip's nlohmann-json package puts them in site-packages.
find_path(EDGEGCN_JSON_INCLUDE nlohmann/json.hpp PATH_SUFFIXES nlohmann_json/include)
if(NOT EDGEGCN_JSON_INCLUDE)
  message(FATAL_ERROR "edgegcn needs nlohmann/json 3.10 or later. Install it (on JetPack, Ubuntu or Debian: "
    "sudo apt install nlohmann-json3-dev), or add its folder to CMAKE_PREFIX_PATH.")
endif()
include(GNUInstallDirs)
find_package(Threads REQUIRED)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Every machine fits a clip to the same bits, and refuses NaN, whatever flags an enclosing project sets.
add_compile_options(-Wall -Wextra -fno-fast-math -ffp-contract=off)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/nvinfer.cpp$")
add_library(edgegcn SHARED ${sources})
add_library(edgegcn::edgegcn ALIAS edgegcn)
target_include_directories(edgegcn
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(edgegcn PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(edgegcn SYSTEM PRIVATE ${EDGEGCN_JSON_INCLUDE})
target_link_options(edgegcn PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(edgegcn PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_property(SOURCE src/c_api.cpp PROPERTY COMPILE_DEFINITIONS EDGEGCN_VERSION="${PROJECT_VERSION}")
include(cmake/backends.cmake)

if(EDGEGCN_FOR_PYTHON)
  install(TARGETS edgegcn LIBRARY DESTINATION edgegcn/runtime)
  return()
endif()

include(CMakePackageConfigHelpers)
set_target_properties(edgegcn PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_library(edgegcn-npy OBJECT examples/npy.cpp)
target_link_libraries(edgegcn-npy PUBLIC edgegcn)
foreach(example alarm live predict)
  add_executable(edgegcn-${example} examples/${example}.cpp)
  target_link_libraries(edgegcn-${example} PRIVATE edgegcn-npy)
  target_include_directories(edgegcn-${example} SYSTEM PRIVATE ${EDGEGCN_JSON_INCLUDE})
  set_target_properties(edgegcn-${example} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/edgegcn)
# A program that asks for an older minor version still compiles, though each has its own ABI.
write_basic_package_version_file(edgegcnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS edgegcn EXPORT edgegcn)
install(TARGETS edgegcn-alarm edgegcn-live edgegcn-predict)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT edgegcn NAMESPACE edgegcn:: FILE edgegcnConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/edgegcnConfigVersion.cmake DESTINATION ${package_folder})
