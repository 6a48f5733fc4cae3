# Version 2 has other names and another interface, so a system that has only that gets the bundled build.
toolbox_library(mongoc MODULES libmongoc-1.0 libbson-1.0 LATE MONGOC mongoc-1.0 BSON bson-1.0)
