/* TLS as PostgreSQL's clients negotiate and verify it. */
#pragma once

#include "drivers/postgres/options.h"

/* Asks the server for TLS and starts it. If the server declines, that is a failure only where `sslmode` requires TLS;
 * otherwise the link stays plain. */
bool tb_pg_negotiate_tls(tb_link *link, const char *host, const tb_pg_options *options, tb_deadline deadline,
                         tb_error *err);

bool tb_pg_sent_certificate(const tb_link *link);

/* The hash of the server's certificate that binds a sign-in to this TLS session (RFC 5929). Absent if the certificate's
 * signature has no single hash, as with Ed25519. */
tb_str tb_pg_certificate_hash(tb_arena *arena, const tb_link *link);

/* Like libpq, a connection does without a file that does not exist. If an option names it, someone should know. */
void tb_pg_warn_of_missing_files(const char *source_name, const tb_pg_options *options);
