toolbox_library(mariadb MODULES libmariadb LATE MARIADB mariadb)
