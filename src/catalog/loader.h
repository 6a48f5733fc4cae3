/* What the files that load each kind share. Nothing outside src/catalog includes this. */
#pragma once

#include "catalog/definition.h"
#include "catalog/load.h"

/* A name that the configuration declares. */
typedef struct {
    const char *name; /* in the catalog's arena */
    tb_definition definition;
    void *loaded; /* NULL if it is faulty or skipped; what refers to it then adds no fault of its own */
} tb_declared;

typedef struct {
    TB_VEC(tb_declared *) list; /* in the order of the files */
    tb_names names;
    tb_map by_name;
} tb_namespace;

/* A tool type with the fields that a document in prebuilt/types fills in. Its `type` is in the catalog's arena if the
 * document has steps. */
typedef struct {
    const char *name;
    const tb_tool_type *type;
    const tb_node *fields; /* NULL for the type itself */
} tb_tool_form;

typedef TB_VEC(tb_tool_form) tb_tool_forms;

typedef struct {
    tb_arena scratch; /* the nodes, and all else that ends with the load */
    const tb_load_options *options;
    const tb_catalog *previous;
    tb_catalog *catalog;
    tb_faults *faults;
    tb_namespace declared[TB_KIND_COUNT]; /* toolsets stand among the groups */
    tb_map malformed;             /* names whose kind is in doubt; what refers to one adds no fault of its own */
    tb_map type_files;            /* the parsed documents of prebuilt/types, by path */
    tb_tool_forms all_tool_forms; /* made only for a message about an unknown type */
    tb_map resources_by_uri;
    tb_map source_limits; /* by the source's name */
} tb_loader;

/* False if a file could not be read to its end, so that names may be missing. */
bool tb_loader_read_files(tb_loader *loader, tb_definitions *definitions);

/* Each gives what it loaded, or NULL. The decoder writes into the catalog and names the definition. */
void *tb_load_source(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void *tb_load_auth_service(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void *tb_load_embedding_model(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void *tb_load_resource(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void *tb_load_tool(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void *tb_load_prompt(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void *tb_load_group(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared);
void tb_loader_finish_groups(tb_loader *loader);

/* `callerLimits`, which are NULL where the field is absent. Each reports what is wrong with them. */
void tb_load_source_limits(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared, const tb_source *source,
                           const tb_caller_limits *limits);
void tb_load_tool_limits(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const tb_tool *tool,
                         const tb_caller_limits *own);
void tb_loader_finish_limits(tb_loader *loader);

/* The declaration that `name` refers to. If there is none, that is reported. */
const tb_declared *tb_loader_find(tb_loader *loader, tb_decoder *decoder, tb_kind kind, const tb_node *name);

/* The same for a name that need not exist for the rest to load: upstream loads such a tool, and fails its calls. */
void tb_loader_check_reference(tb_loader *loader, tb_decoder *decoder, const tb_node *place, tb_kind kind,
                               const char *name);

/* The `type` of a definition. If there is none, that is reported. */
const tb_node *tb_loader_type(tb_decoder *decoder, const tb_declared *declared);

/* Reports `err` at the definition. */
void tb_loader_reject(tb_decoder *decoder, const tb_declared *declared, const tb_error *err);

/* The types of this build. Of prebuilt/types, a load parses only the files that it needs. */
typedef TB_VEC(const tb_engine *) tb_engines;
tb_engines tb_all_engines(tb_arena *arena);
tb_tool_forms tb_all_tool_forms(tb_arena *arena, tb_faults *faults);
const tb_engine *tb_loader_engine(tb_loader *loader, tb_decoder *decoder, const tb_node *type);
bool tb_loader_tool_form(tb_loader *loader, tb_decoder *decoder, const tb_node *type, tb_tool_form *form);

/* One way to write a kind: the tables of one of its types. The schema is made of these. */
enum { TB_MAX_TABLES = 5 };
typedef struct {
    const char *type;                      /* NULL if the tables say it all */
    const tb_field *tables[TB_MAX_TABLES]; /* any may be NULL */
    const tb_node *defaults;               /* fields that need not be given; may be NULL */
    const tb_shape *shape;                 /* if the type is decoded as one */
} tb_layout;

typedef TB_VEC(tb_layout) tb_layouts;

tb_layouts tb_source_layouts(tb_arena *arena);
tb_layouts tb_auth_service_layouts(tb_arena *arena);
tb_layouts tb_embedding_model_layouts(tb_arena *arena);
tb_layouts tb_resource_layouts(tb_arena *arena, bool templates);
tb_layouts tb_tool_layouts(tb_arena *arena);
tb_layouts tb_prompt_layouts(tb_arena *arena);
tb_layouts tb_group_layouts(tb_arena *arena);

/* The layout that the definition's `type` picks. If there is none, that is reported. */
const tb_layout *tb_loader_layout(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared,
                                  tb_layouts layouts);
