set(CMAKE_SYSTEM_PROCESSOR arm)
set(KJ_TRIPLE arm-linux-gnueabihf)
include(${CMAKE_CURRENT_LIST_DIR}/arm-common.cmake)
