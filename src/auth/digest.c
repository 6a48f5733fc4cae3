#include "auth/digest.h"

#include "base/library.h"
#include "build_info.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

bool tb_digest_prepare(tb_error *err)
{
    return tb_library_load(TB_LIBRARY_CRYPTO, err);
}

tb_str tb_sha256(tb_arena *arena, tb_str bytes)
{
    unsigned char *digest = tb_alloc(arena, TB_DIGEST_BYTES);
    tb_must(SHA256((const unsigned char *)bytes.data, bytes.len, digest));
    return (tb_str){(const char *)digest, TB_DIGEST_BYTES};
}

tb_str tb_hmac_sha256(tb_arena *arena, tb_str key, tb_str bytes)
{
    unsigned char *digest = tb_alloc(arena, TB_DIGEST_BYTES);
    tb_must(HMAC(EVP_sha256(), key.data, (int)key.len, (const unsigned char *)bytes.data, bytes.len, digest, NULL));
    return (tb_str){(const char *)digest, TB_DIGEST_BYTES};
}
