#include "base/library.h"

#include "os/library.h"

#include <pthread.h>

/* Guards tb_late_addresses. An entry is written once, and read only after a load has returned. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const char *first_missing(const char *soname)
{
    for (size_t i = 0; tb_late_functions[i].name; i++)
        if (!tb_late_addresses[i] && strcmp(tb_late_functions[i].soname, soname) == 0)
            return tb_late_functions[i].name;
    return NULL;
}

/* Every entry is tried, since a lookup also searches what the library depends on: libssl brings libcrypto. */
static void fill_addresses(void *library)
{
    for (size_t i = 0; tb_late_functions[i].name; i++)
        if (!tb_late_addresses[i])
            tb_late_addresses[i] = tb_library_symbol(library, tb_late_functions[i].name);
}

bool tb_library_load(const char *soname, tb_error *err)
{
    if (!soname)
        return true;
    void *library = tb_library_open(soname);
    if (!library)
        return tb_fail(err, TB_ERR_CONFIG, "unable to load the library %s: %s", soname, tb_library_error());

    pthread_mutex_lock(&lock);
    const char *missing = first_missing(soname);
    if (missing) {
        fill_addresses(library);
        missing = first_missing(soname);
    }
    pthread_mutex_unlock(&lock);
    if (missing)
        return tb_fail(err, TB_ERR_CONFIG, "the library %s is too old: it has no %s", soname, missing);
    return true;
}
