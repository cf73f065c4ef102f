# Defines spvsan::spvsan, the shared library, and spvsan::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/spvsan-targets.cmake)
