#include "os/memory.h"

#include "os/file.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

static size_t lower(size_t known, unsigned long long other)
{
    return other && other < known ? (size_t)other : known;
}

size_t tb_memory_mapping_limit(void)
{
    size_t lowest = SIZE_MAX;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        lowest = lower(lowest, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        lowest = lower(lowest, limit.rlim_cur);
    return lowest;
}

#ifdef TB_OS_LINUX
/* 0 for a missing file, and for "max". */
static unsigned long long number_in(const char *path)
{
    char text[32] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = tb_file_read(fd, text, sizeof text - 1);
    close(fd);
    return got > 0 ? strtoull(text, NULL, 10) : 0;
}
#endif

size_t tb_memory_limit(void)
{
    size_t lowest = tb_memory_mapping_limit();
#ifdef TB_OS_LINUX /* a container sees its own control group at the root; these are versions 2 and 1 */
    lowest = lower(lowest, number_in("/sys/fs/cgroup/memory.max"));
    lowest = lower(lowest, number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
#endif
    lowest = lower(lowest, (unsigned long long)sysconf(_SC_PHYS_PAGES) * (unsigned long long)sysconf(_SC_PAGESIZE));
    return lowest;
}

void tb_memory_prepare(void)
{
#ifdef __GLIBC__
    /* Left alone, glibc raises these to 32 and 64 MiB after one large block, and each thread's heap then keeps that
     * much. A result's buffer of 2 MiB stays below the first, so it is reused without page faults. */
    enum { OWN_MAPPING_FROM = 3 << 20, KEPT_BY_A_HEAP = 4 << 20 };
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
    mallopt(M_TRIM_THRESHOLD, KEPT_BY_A_HEAP);
    if (tb_memory_mapping_limit() != SIZE_MAX)
        mallopt(M_ARENA_MAX, 1); /* each further heap maps 64 MiB */
#endif
}

void tb_memory_give_back(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void tb_memory_exhausted(void)
{
    static const char message[] = "toolbox: out of memory\n";
    enum { WAIT_MS = 1000 };
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, WAIT_MS) != 1)
        abort(); /* nobody reads it */
    tb_file_write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}
