set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(KJ_TRIPLE aarch64-linux-gnu)
include(${CMAKE_CURRENT_LIST_DIR}/arm-common.cmake)
