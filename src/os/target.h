/* Which of the three paths is compiled. Only src/os looks at these.
 * TB_GENERIC_POSIX gives Linux the path that macOS takes, so that the tests can run on it. */
#pragma once

#if defined(_WIN32)
#define TB_OS_WINDOWS
#elif defined(__linux__) && !defined(TB_GENERIC_POSIX)
#define TB_OS_LINUX
#endif
