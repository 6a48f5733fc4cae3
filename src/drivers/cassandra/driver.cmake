# Needs no library: the native protocol is ours.
