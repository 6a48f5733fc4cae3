/* A started auth service, and its judgement of one token. Only src/auth uses this. */
#pragma once

#include "auth/key_source.h"
#include "auth/service.h"

#include <pthread.h>

/* A value of "iss", and the keys that sign for it. */
typedef struct {
    const char *name;
    tb_key_source *keys; /* NULL if the issuer publishes none, and vouches for its tokens by introspection alone */
} tb_signer;

typedef struct tb_issuer {
    tb_arena arena;
    atomic_int references; /* one for each catalog that uses it */
    TB_VEC(tb_signer) signers;
    const char *introspection_url;  /* unless the service names its own */
    bool wants_credentials_in_form; /* it takes no HTTP basic authentication there */
    tb_http_pool *http;

    /* The checks that wait for this issuer's answer, and the threads that serve them. `lock` guards the members after
     * it. A check waits only while there is a worker, and a worker ends only when it finds no check waiting. */
    pthread_mutex_t lock;
    struct tb_auth_check *first_waiting, *last_waiting;
    size_t waiting, workers;
} tb_issuer;

typedef struct {
    tb_arena *arena;
    tb_str text;
    bool may_block;
    int64_t asked; /* when it began to wait, by tb_now */
    const tb_stop *stop;

    const tb_value *claims; /* if it is verified */
    const char *fault;      /* if it is rejected: why, without any of its contents */
} tb_presented_token;

/* Never TB_MUST_WAIT if the token says that it may block. */
tb_verdict tb_issuer_judge(const tb_auth_service *service, tb_presented_token *token);
