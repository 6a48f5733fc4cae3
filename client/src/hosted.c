/* What the code that is borrowed from the server does differently inside someone else's program. The partial link
 * sends its calls of X to __wrap_X (see CMakeLists.txt); the host's own calls are untouched.
 *
 * Every block is wiped when it is freed. That covers each copy of a secret without anyone having to track them. */
#include "base/system.h"
#include "build_info.h"
#include "net/http_client.h"

#include <curl/curl.h>
#include <malloc.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void __real_free(void *memory);
void __real_curl_slist_free_all(struct curl_slist *list);

void __wrap_free(void *memory)
{
    if (memory)
        explicit_bzero(memory, malloc_usable_size(memory));
    __real_free(memory);
}

void *__wrap_realloc(void *memory, size_t size)
{
    void *moved = malloc(size);
    if (moved && memory) {
        memcpy(moved, memory, TB_MIN(size, malloc_usable_size(memory)));
        __wrap_free(memory);
    }
    return moved;
}

void __wrap_curl_slist_free_all(struct curl_slist *list)
{
    for (struct curl_slist *line = list; line; line = line->next)
        explicit_bzero(line->data, strlen(line->data));
    __real_curl_slist_free_all(list);
}

/* The host's stderr is not ours to write to. */
void __wrap_tb_memory_exhausted(void)
{
    abort();
}

/* Here libcurl is linked in the ordinary way. */
bool __wrap_tb_library_load(const char *soname, tb_error *err)
{
    (void)soname;
    (void)err;
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier) */

const char *tb_user_agent(void)
{
    return "toolbox-core-c/" TB_VERSION;
}
