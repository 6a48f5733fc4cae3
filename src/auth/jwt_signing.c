#include "auth/jwt_signing.h"

#include "base/encoding.h"

#include <openssl/evp.h>

bool tb_jwt_add_signature(tb_buf *jwt, struct evp_pkey_st *key)
{
    size_t size = (size_t)EVP_PKEY_get_size(key);
    char *signature = tb_alloc(jwt->arena, size);
    EVP_MD_CTX *context = tb_must(EVP_MD_CTX_new());
    bool ok = EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
              EVP_DigestSign(context, (unsigned char *)signature, &size, (unsigned char *)jwt->data, jwt->len) == 1;
    EVP_MD_CTX_free(context);
    if (!ok)
        return false;
    tb_buf_add_char(jwt, '.');
    tb_buf_add_base64(jwt, (tb_str){signature, size}, TB_BASE64_URL);
    return true;
}
