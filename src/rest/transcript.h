/* A chat with Google's data agents, as a model is shown it: one line of JSON for each message. */
#pragma once

#include "base/value.h"

/* `messages` is the array that the chat method answers with. Its last table keeps `max_rows` rows, or all for 0. */
tb_str tb_rest_transcript(tb_arena *arena, const tb_value *messages, int64_t max_rows);
