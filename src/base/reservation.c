#include "base/reservation.h"

#include "os/memory.h"
#include "os/thread.h"

enum { SHARED_BYTES = 64 << 20, FREE_BYTES = 4 << 20, STEP_BYTES = 1 << 20, WORTH_GIVING_BACK = 16 << 20 };
#define STOP_CHECK_TIME (50 * TB_MILLISECOND)
#define LONGEST_WAIT (60 * TB_SECOND) /* the call that has the room may itself be waiting for a lock of this one */

static struct {
    pthread_once_t once;
    pthread_mutex_t lock; /* guards the rest */
    tb_cond has_room;
    size_t shared;                   /* the sum of all reservations but the one below */
    const tb_reservation *overdrawn; /* the one that may have any size, or NULL */
} room = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void init_room(void)
{
    tb_cond_init(&room.has_room);
}

static bool try_to_raise(tb_reservation *reservation, size_t bytes)
{
    size_t others = room.shared - reservation->bytes;
    if (room.overdrawn == reservation) {
        /* Nothing of it is in the sum. */
    } else if (others + bytes <= SHARED_BYTES) {
        room.shared = others + bytes;
    } else if (!room.overdrawn) {
        room.shared = others;
        room.overdrawn = reservation;
        tb_cond_broadcast(&room.has_room);
    } else {
        return false;
    }
    reservation->bytes = bytes;
    return true;
}

bool tb_reserve(tb_reservation *reservation, size_t bytes, tb_error *err)
{
    if (bytes <= FREE_BYTES || !reservation || bytes <= reservation->bytes)
        return true;
    pthread_once(&room.once, init_room);
    pthread_mutex_lock(&room.lock);
    int64_t deadline = tb_now() + LONGEST_WAIT;
    bool raised = try_to_raise(reservation, bytes + STEP_BYTES);
    while (!raised && !tb_stopped(reservation->stop) && tb_now() < deadline) {
        tb_cond_wait_until(&room.has_room, &room.lock, tb_now() + STOP_CHECK_TIME);
        raised = try_to_raise(reservation, bytes + STEP_BYTES);
    }
    pthread_mutex_unlock(&room.lock);
    if (!raised)
        return tb_fail(err, TB_ERR_TOOL, "the server is busy: other large calls hold its memory; try again later");
    return true;
}

void tb_reservation_end(tb_reservation *reservation)
{
    if (!reservation->bytes)
        return;
    if (reservation->bytes >= WORTH_GIVING_BACK)
        tb_memory_give_back();
    pthread_mutex_lock(&room.lock);
    if (room.overdrawn == reservation)
        room.overdrawn = NULL;
    else
        room.shared -= reservation->bytes;
    reservation->bytes = 0;
    tb_cond_broadcast(&room.has_room);
    pthread_mutex_unlock(&room.lock);
}
