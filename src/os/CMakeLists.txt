kj_layer(kj_os Threads::Threads ${CMAKE_DL_LIBS})
