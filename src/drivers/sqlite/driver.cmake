toolbox_library(sqlite MODULES sqlite3)
