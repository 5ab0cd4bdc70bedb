cmake_minimum_required(VERSION 3.22)
project(edgegcn VERSION 0.1.3 LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/json.cmake)
include(cmake/backends.cmake)
find_package(Threads REQUIRED)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Fitted clips equal Python's bit for bit, and NaN is refused, whatever flags an enclosing project sets.
add_compile_options(-Wall -Wextra -fno-fast-math -ffp-contract=off)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "onnxruntime|tensorrt")
add_library(edgegcn SHARED ${sources})
add_library(edgegcn::edgegcn ALIAS edgegcn)
target_include_directories(edgegcn
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(edgegcn PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(edgegcn PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(edgegcn PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_property(SOURCE src/c_api.cpp PROPERTY COMPILE_DEFINITIONS EDGEGCN_VERSION="${PROJECT_VERSION}")

# conda-forge and Microsoft's archives lay the headers out differently.
edgegcn_optional_backend(onnxruntime
  HEADERS onnxruntime_cxx_api.h
  LIBRARIES onnxruntime
  PATHS /opt/onnxruntime $ENV{CONDA_PREFIX}
  SUFFIXES include include/onnxruntime include/onnxruntime/core/session onnxruntime onnxruntime/core/session lib)
# TensorRT's headers include CUDA's. Nothing of the CUDA runtime is linked.
edgegcn_optional_backend(tensorrt
  HEADERS NvInfer.h NvOnnxParser.h cuda_runtime_api.h
  LIBRARIES nvinfer nvonnxparser
  PATHS /usr/local/cuda
  SUFFIXES include lib)

add_library(edgegcn-npy OBJECT examples/npy.cpp)
target_link_libraries(edgegcn-npy PUBLIC edgegcn)
foreach(example live predict)
  add_executable(edgegcn-${example} examples/${example}.cpp)
  target_link_libraries(edgegcn-${example} PRIVATE edgegcn-npy nlohmann_json::nlohmann_json)
  set_target_properties(edgegcn-${example} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/edgegcn)
write_basic_package_version_file(edgegcnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS edgegcn EXPORT edgegcn)
install(TARGETS edgegcn-live edgegcn-predict)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT edgegcn NAMESPACE edgegcn:: FILE edgegcnConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/edgegcnConfigVersion.cmake DESTINATION ${package_folder})
