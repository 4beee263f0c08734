kj_layer(kj_record kj_os m)
