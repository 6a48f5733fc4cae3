/* Auth services and embedding models. */
#include "auth/service_config.h"
#include "catalog/loader.h"
#include "tool/embedding.h"

static tb_layout layout_of(const char *type, const tb_shape *shape)
{
    return (tb_layout){.type = type, .tables = {shape->fields}, .shape = shape};
}

tb_layouts tb_auth_service_layouts(tb_arena *arena)
{
    tb_layouts layouts = {0};
    TB_PUSH(arena, &layouts, layout_of("generic", &tb_generic_auth_shape));
    TB_PUSH(arena, &layouts, layout_of("google", &tb_google_auth_shape));
    TB_PUSH(arena, &layouts, layout_of("apiKey", &tb_api_key_auth_shape));
    return layouts;
}

tb_layouts tb_embedding_model_layouts(tb_arena *arena)
{
    tb_layouts layouts = {0};
    TB_PUSH(arena, &layouts, layout_of("gemini", &tb_gemini_shape));
    return layouts;
}

static bool decode(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared, tb_layouts layouts, void *out)
{
    const tb_layout *layout = tb_loader_layout(loader, decoder, declared, layouts);
    const tb_node *fields = tb_node_without(&loader->scratch, declared->definition.fields, "type");
    return layout && tb_decode_shape(decoder, fields, layout->shape, out);
}

void *tb_load_auth_service(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared)
{
    tb_auth_service *service = TB_NEW(decoder->arena, tb_auth_service);
    service->name = declared->name;
    if (!decode(loader, decoder, declared, tb_auth_service_layouts(&loader->scratch), service))
        return NULL;
    const tb_auth_service *other = tb_auth_mcp_service(loader->catalog->auth_services);
    if (other && service->mcp_enabled)
        tb_report(decoder, TB_FAULT_ERROR, tb_node_near(declared->definition.fields, "mcpEnabled"),
                  "only one auth service may have \"mcpEnabled\", and \"%s\" has it", other->name);
    TB_PUSH(decoder->arena, &loader->catalog->auth_services, service);
    return service;
}

void *tb_load_embedding_model(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared)
{
    tb_embedding_model *model = TB_NEW(decoder->arena, tb_embedding_model);
    model->name = declared->name;
    if (!decode(loader, decoder, declared, tb_embedding_model_layouts(&loader->scratch), model))
        return NULL;
    tb_map_put(decoder->arena, &loader->catalog->embedding_models, tb_str_of(model->name), model);
    return model;
}
