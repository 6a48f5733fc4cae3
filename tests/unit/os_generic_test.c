/* The same tests on the generic POSIX path, which cmake/tests.cmake compiles for this program. */
#include "os_test.c" /* NOLINT(bugprone-suspicious-include) */
