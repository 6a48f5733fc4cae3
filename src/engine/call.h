/* One call of a tool, as the worker that runs it sees it. */
#pragma once

#include "engine/result.h"

typedef struct tb_source tb_source;

/* The facts of a question about a write, for a program to decide on. They hold no secure value. */
typedef struct {
    tb_str statement;
    tb_names tables;
    tb_str estimate; /* may be empty */
} tb_proposed_write;

typedef struct tb_call {
    tb_arena *arena; /* the request's; the worker has it to itself. Use a scratch arena for each row or page */
    tb_source *source;
    const tb_policy *policy; /* the tool's */
    const char *tool_name, *tool_type;
    tb_value arguments;  /* an object with every parameter, checked, escaped and embedded; TB_NULL if absent */
    tb_pairs headers;    /* of the caller's HTTP request */
    tb_str caller_token; /* without "Bearer", if the source has a `caller_token_header` */
    tb_pairs attributes; /* SQL Commenter's, sorted and unescaped; none unless it is on for the source */
    bool confirmed;      /* a person has agreed to this call's write */
    tb_stop *stop;       /* set on a cancel or a timeout; the error that follows is replaced by the right one */
    tb_result result;

    /* The value that `callerLimits` count by, or else the token's subject; absent if there is neither. It may be a
     * secure value, so it goes into no message. */
    tb_str caller;
    const struct tb_caller_rules *caller_rules; /* NULL if neither the tool nor its source has `callerLimits` */

    /* What a person and the audit log are shown. None of it holds a secure or token-filled value. */
    tb_value shown_arguments;  /* an object of the ordinary ones, before escaping; filled only if a person is asked */
    tb_names private_names;    /* of the other parameters */
    tb_str model_statement;    /* the SQL that a model wrote or filled in. The tool type sets it */
    bool pastes_secure_values; /* the SQL that runs has such values where `model_statement` says "[hidden]" */

    tb_proposed_write *proposed_write; /* tb_confirm_write fills it; NULL unless a webhook decides */

    /* Takes the secure values out of a service's error, for a driver that reports one inside a successful result. */
    tb_str (*redact)(const struct tb_call *call, tb_str message);
    /* The same for what is taken from such SQL, as the names of its tables are. */
    tb_str (*redact_names)(const struct tb_call *call, tb_str names);
} tb_call;

/* Never NULL: an absent argument is a TB_NULL. */
const tb_value *tb_call_argument(const tb_call *call, const char *name);

/* The arguments of one list of parameters, in its order: as an object for a template, or as an array to bind. */
tb_value tb_call_object(const tb_call *call, tb_params params);
tb_value *tb_call_values(const tb_call *call, tb_params params);

/* Sets `caller_token` from that header of the caller's request. */
bool tb_call_take_token(tb_call *call, const char *header, tb_error *err);

/* For a driver whose service can enforce them too, in case this process is gone. Each is 0 if there is none. */
tb_duration tb_call_timeout(const tb_call *call);
int64_t tb_call_max_bytes_billed(const tb_call *call);

/* A TB_ERR_TOOL, after the rollback. Both of these return false. */
bool tb_fail_open_transaction(tb_error *err);

/* For a driver that finds the call's `stop` set. The pool words the error by its cause. */
bool tb_fail_stopped(tb_error *err);
