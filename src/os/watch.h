/* Notices that files may have changed. Only Linux gives them; elsewhere nothing can be watched, and the caller looks
 * at its files at intervals. One thread adds and waits, and any may interrupt. */
#pragma once

#include "os/wakeup.h"

typedef struct {
    int notices; /* -1: none */
    tb_wakeup interruption;
} tb_watch;

/* Adding to this fails, and closing it does nothing. */
#define TB_WATCH_CLOSED ((tb_watch){.notices = -1, .interruption = {-1, -1}})

bool tb_watch_open(tb_watch *watch);
void tb_watch_close(tb_watch *watch);

/* Asks the system for notices, which can be slow. False, with errno, if it has them and refuses. */
bool tb_watch_start(tb_watch *watch);

/* Watches a file, or a folder's list of names, and the path's own entry in its parent. False if it cannot. */
bool tb_watch_add(const tb_watch *watch, const char *path, bool is_folder);

/* Until a notice that is not cleared, or an interruption. -1 is no limit. */
void tb_watch_wait(const tb_watch *watch, int milliseconds);
void tb_watch_clear(const tb_watch *watch);
void tb_watch_interrupt(const tb_watch *watch); /* this wait and all later ones */
