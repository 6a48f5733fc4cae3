# libfbclient is looked for while the program runs, so the build needs nothing of it: see client.h.
