#include "drivers/postgres/tls.h"

#include "base/log.h"
#include "os/file.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define SSL_REQUEST "\0\0\0\x08\x04\xd2\x16\x2f" /* its length, and the code 1234.5679 */
#define PROTOCOL_NAME "postgresql"

enum { TLS_ACCEPTED = 'S', TLS_DECLINED = 'N' };

static const char *find_file(tb_arena *arena, const char *named, const char *usual)
{
    return tb_pg_user_file(arena, named, tb_format(arena, ".postgresql/%s", usual).data, usual);
}

/* A file of roots is used in every mode, if it exists. */
static bool find_trust(tb_arena *arena, const tb_pg_options *options, tb_link_tls *tls, tb_error *err)
{
    const tb_pg_option_texts *texts = &options->texts;
    if (!tb_str_is(tb_str_of(texts->sslrootcert), "system")) {
        tls->roots_path = find_file(arena, texts->sslrootcert, "root.crt");
        tls->skip_certificate_check = !tls->roots_path;
    }
    if (tls->skip_certificate_check && options->sslmode >= TB_PG_SSL_VERIFY_CA)
        return tb_fail(err, TB_ERR_TOOL,
                       "the root certificate file \"%s\" does not exist; set \"sslrootcert\" to a file, or to system",
                       texts->sslrootcert ? texts->sslrootcert : "~/.postgresql/root.crt");
    tls->revoked_folder = texts->sslcrldir;
    if (texts->sslcrl || !texts->sslcrldir)
        tls->revoked_path = find_file(arena, texts->sslcrl, "root.crl");
    return true;
}

static bool find_identity(tb_arena *arena, const tb_pg_options *options, tb_link_tls *tls, tb_error *err)
{
    const tb_pg_option_texts *texts = &options->texts;
    if (options->client_certificate != TB_PG_NEVER)
        tls->identity_path = find_file(arena, texts->sslcert, "postgresql.crt");
    if (!tls->identity_path)
        return true;
    tls->identity_password = texts->sslpassword;
    tls->key_path = find_file(arena, texts->sslkey, "postgresql.key");
    if (!tls->key_path)
        return tb_fail(err, TB_ERR_TOOL, "there is a client certificate, but no key file \"%s\"",
                       texts->sslkey ? texts->sslkey : "~/.postgresql/postgresql.key");
    return true;
}

static bool names_an_address(X509 *certificate)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    bool found = false;
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++)
        found |= sk_GENERAL_NAME_value(names, i)->type == GEN_IPADD;
    GENERAL_NAMES_free(names);
    return found;
}

/* Unlike a browser, libpq also finds an address among the DNS names, and in the common name if the certificate lists
 * no address. PostgreSQL's manual has people make such certificates. */
static bool is_for_host(X509 *certificate, const char *host)
{
    if (!tb_is_numeric_address(host))
        return X509_check_host(certificate, host, 0, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL) == 1;
    unsigned subject =
        names_an_address(certificate) ? X509_CHECK_FLAG_NEVER_CHECK_SUBJECT : X509_CHECK_FLAG_ALWAYS_CHECK_SUBJECT;
    return X509_check_ip_asc(certificate, host, 0) == 1 ||
           X509_check_host(certificate, host, 0, subject | X509_CHECK_FLAG_NO_WILDCARDS, NULL) == 1;
}

static bool check_session(const SSL *session, const char *host, const tb_pg_options *options, tb_error *err)
{
    X509 *certificate = SSL_get0_peer_certificate(session);
    if (!certificate)
        return tb_fail(err, TB_ERR_TOOL, "the server sent no certificate");
    if (options->sslmode == TB_PG_SSL_VERIFY_FULL && !is_for_host(certificate, host))
        return tb_fail(err, TB_ERR_TOOL, "the server's certificate does not match host name \"%s\"", host);
    const unsigned char *protocol;
    unsigned len;
    SSL_get0_alpn_selected(session, &protocol, &len);
    if (options->starts_with_tls && !tb_str_is((tb_str){(const char *)protocol, len}, PROTOCOL_NAME))
        return tb_fail(err, TB_ERR_TOOL, "the server did not confirm by ALPN that it speaks PostgreSQL's protocol");
    return true;
}

static bool start_tls(tb_link *link, const char *host, const tb_pg_options *options, tb_deadline deadline,
                      tb_error *err)
{
    tb_link_tls tls = {.skip_name_check = true,
                       .min_version = options->min_tls_version,
                       .max_version = options->max_tls_version,
                       .hide_name = !options->sends_name,
                       .protocol = PROTOCOL_NAME};
    if (!find_trust(err->arena, options, &tls, err) || !find_identity(err->arena, options, &tls, err))
        return false;
    if (!tb_link_start_tls(link, host, &tls, deadline, err))
        return false;
    return check_session(tb_link_stream(link).tls, host, options, err);
}

bool tb_pg_negotiate_tls(tb_link *link, const char *host, const tb_pg_options *options, tb_deadline deadline,
                         tb_error *err)
{
    if (options->starts_with_tls)
        return start_tls(link, host, options, deadline, err);
    /* Exactly one byte is read, so that nothing which came in the clear can pass for a part of the session. */
    char answer;
    if (!tb_link_write(link, TB_STR(SSL_REQUEST), deadline, err) || !tb_link_read(link, &answer, 1, deadline, err))
        return false;
    if (answer == TLS_ACCEPTED)
        return start_tls(link, host, options, deadline, err);
    if (answer != TLS_DECLINED) /* its text is not shown, since anyone could have written it */
        return tb_fail(err, TB_ERR_TOOL, "the server answered the request for TLS with an error, or is no PostgreSQL");
    if (options->sslmode >= TB_PG_SSL_REQUIRE)
        return tb_fail(err, TB_ERR_TOOL, "the server does not support SSL, which \"sslmode\" requires");
    return true;
}

bool tb_pg_sent_certificate(const tb_link *link)
{
    SSL *session = tb_link_stream(link).tls;
    int algorithm;
    return session && SSL_get_signature_type_nid(session, &algorithm) == 1; /* a client signs only for a certificate */
}

tb_str tb_pg_certificate_hash(tb_arena *arena, const tb_link *link)
{
    X509 *certificate = SSL_get0_peer_certificate(tb_link_stream(link).tls);
    int algorithm = NID_undef;
    X509_get_signature_info(certificate, &algorithm, NULL, NULL, NULL);
    const EVP_MD *digest = EVP_get_digestbynid(algorithm == NID_md5 || algorithm == NID_sha1 ? NID_sha256 : algorithm);
    unsigned char *hash = tb_alloc(arena, EVP_MAX_MD_SIZE);
    unsigned len;
    if (!digest || X509_digest(certificate, digest, hash, &len) != 1)
        return (tb_str){0};
    return (tb_str){(const char *)hash, len};
}

void tb_pg_warn_of_missing_files(const char *source_name, const tb_pg_options *options)
{
    const tb_pg_option_texts *texts = &options->texts;
    const struct {
        const char *name, *path, *effect;
    } files[] = {
        {"sslrootcert", options->sslmode < TB_PG_SSL_VERIFY_CA ? texts->sslrootcert : NULL,
         "the server is not verified"},
        {"sslcrl", texts->sslcrl, "revoked certificates are accepted"},
        {"sslcert", texts->sslcert, "no client certificate is sent"},
    };
    for (size_t i = 0; i < TB_COUNT(files); i++)
        if (options->sslmode != TB_PG_SSL_DISABLE && files[i].path && access(files[i].path, F_OK) != 0)
            tb_log(TB_WARN, "source \"%s\": the file \"%s\" of \"%s\" does not exist, so %s", source_name,
                   files[i].path, files[i].name, files[i].effect);
}
