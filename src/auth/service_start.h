/* From a decoded auth service to one that can verify tokens. */
#pragma once

#include "auth/service.h"

/* Discovers the issuer and fetches its keys, so it blocks. If one of `running` is the same service on the same
 * issuer, it shares that one's keys instead, and so a reload outlasts the issuer's outage. `arena` is the service's
 * own, and its release ends what this starts. A service that was not started verifies no token. */
bool tb_auth_service_start(tb_arena *arena, tb_auth_service *service, tb_auth_services running, tb_error *err);
