#include "cli/files.h"

#include "os/file.h"

#include <errno.h>

bool tb_replace_file(const char *path, tb_str contents, mode_t mode, tb_error *err)
{
    if (!tb_file_replace(path, contents.data, contents.len, mode))
        return tb_fail(err, TB_ERR_CONFIG, "unable to write \"%s\": %s", path, tb_errno_text(errno));
    return true;
}

bool tb_make_folders(tb_arena *arena, const char *path, tb_error *err)
{
    for (size_t end = tb_path_root_length(path) + 1; end <= strlen(path); end++) {
        if (path[end] && !tb_path_is_separator(path[end]))
            continue;
        const char *folder = tb_str_copy(arena, (tb_str){path, end}).data;
        if (!tb_folder_make(folder))
            return tb_fail(err, TB_ERR_CONFIG, "unable to create \"%s\": %s", folder, tb_errno_text(errno));
    }
    return true;
}
