/* Who runs the process, and where their settings are. Each function fills a buffer, and is false if it cannot tell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { TB_PATH_SIZE = 4096 };

bool tb_user_name(char *name, size_t size);
bool tb_user_name_of(unsigned id, char *name, size_t size); /* not on Windows */

/* A path among the user's settings: `in_home` under the home folder, or on Windows `in_appdata` under %APPDATA%.
 *     tb_user_settings_path(".pgpass", "postgresql/pgpass.conf", path) */
bool tb_user_settings_path(const char *in_home, const char *in_appdata, char path[TB_PATH_SIZE]);
