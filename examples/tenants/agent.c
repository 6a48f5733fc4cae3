/* cc agent.c -o agent $(pkg-config --cflags --libs toolbox-client) && ./agent URL TENANT */
#include <stdio.h>
#include <toolbox/client.h>

static int fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: agent URL TENANT\n", stderr);
        return 2;
    }
    tbx_error err;
    tbx_client *client = tbx_client_new(&(tbx_options){.url = argv[1]}, &err);
    if (!client)
        return fail(err.message);

    /* The application binds the tenant. */
    const tbx_value tenant[] = {{.name = "tenant_id", .text = argv[2]}, {0}};
    tbx_tool *ask = tbx_load_tool(client, "ask_crm", &(tbx_bindings){.secure = tenant}, &err);
    tbx_client_free(client); /* the tool keeps it alive */
    if (!ask)
        return fail(err.message);

    /* The model chooses the arguments. */
    tbx_result *result = tbx_call(ask, "{\"sql\": \"SELECT subject FROM support.tickets ORDER BY id\"}", &err);
    tbx_tool_free(ask);
    if (!result)
        return fail(err.message);

    bool failed = result->is_error;
    fprintf(failed ? stderr : stdout, "%s\n", result->text);
    tbx_result_free(result);
    return failed ? 1 : 0;
}
