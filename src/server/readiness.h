/* /readyz: whether each source answers. Requests that overlap share one probe of each source. */
#pragma once

#include "server/visit.h"

void tb_serve_readiness(tb_visit *visit);

/* The same for the web page, with the cause of each failure. A call of the source's tools would be told as much. */
void tb_serve_source_states(tb_visit *visit);
