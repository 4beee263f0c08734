kj_layer(kj_import kj_record ${CSV_LIBRARY} m)
