/* What is known of the functions that each engine brings with it. Case is ignored. */
#include "sql/builtins.h"
#include "sql/warehouse.h"

/* Words that stand before a parenthesis without calling anything, types among them. */
static const char syntax_words[] =
    " all and any apply array as at before between bigint binary by case cast changes char character check cube "
    "decimal default "
    "define distinct double else except exclude exists fetch filter float for from group grouping having ilike in "
    "interpolate intersect interval is join key lateral like limit map match_condition match_recognize measures minus "
    "nchar not number numeric nvarchar offset on or over partition pattern pivot prewhere qualify rename repeatable "
    "replace rollup row sample seed select set sets some string table tablesample text then time timestamp top tuple "
    "union unique unpivot using values varbinary varchar when where window with within ";

static const char common_functions[] =
    " abs acos acosh any_value ascii asin asinh atan atan2 atanh avg cbrt ceil ceiling char_length coalesce concat "
    "concat_ws corr cos cosh count cume_dist current_date current_time current_timestamp current_user date dateadd "
    "datediff date_part date_trunc day dayofmonth dayofweek dayofyear degrees dense_rank exp extract factorial "
    "first_value floor greatest hour ifnull initcap lag last_day last_value lead least left length ln log lower lpad "
    "ltrim max md5 median min minute mod month now nth_value ntile nullif octet_length percent_rank pi position pow "
    "power quarter radians rank repeat reverse right round row_number rpad rtrim second sha1 sign sin sinh soundex "
    "space split sqrt stddev substr substring sum tan tanh translate trim trunc truncate upper week year ";

static const char snowflake_functions[] =
    " add_months approx_count_distinct approx_percentile approx_top_k array_agg array_append array_cat array_compact "
    "array_construct array_construct_compact array_contains array_distinct array_except array_flatten "
    "array_generate_range array_insert array_intersection array_max array_min array_position array_prepend "
    "array_remove array_remove_at array_reverse array_size array_slice array_sort array_to_string array_union_agg "
    "array_unique_agg arrayagg arrays_overlap arrays_to_object arrays_zip as_array as_boolean as_char as_date "
    "as_decimal as_double as_integer as_number as_object as_varchar base64_decode_binary base64_decode_string "
    "base64_encode bernoulli bit_length bitand bitand_agg bitnot bitor bitor_agg bitshiftleft bitshiftright bitxor "
    "bitxor_agg block booland booland_agg boolnot boolor boolor_agg boolxor boolxor_agg charindex check_json check_xml "
    "chr classifier collate collation conditional_change_event conditional_true_event contains convert_timezone cot "
    "count_if covar_pop covar_samp current_account current_database current_region current_role current_schema "
    "current_version current_warehouse date_from_parts datefromparts datetime dayname dayofweekiso decode div0 "
    "div0null editdistance endswith equal_null first get get_ignore_case get_path getbit getdate greatest_ignore_nulls "
    "grouping_id hash hash_agg haversine hex_decode_binary hex_decode_string hex_encode hll iff insert is_array "
    "is_boolean is_char is_date is_decimal is_double is_integer is_null_value is_object is_varchar "
    "jarowinkler_similarity json_extract_path_text kurtosis last least_ignore_nulls len listagg localtime "
    "localtimestamp map_cat map_contains_key map_keys map_size match_number max_by md5_hex min_by mode monthname "
    "months_between next_day normal nullifzero nvl nvl2 object object_agg object_construct object_construct_keep_null "
    "object_delete object_insert object_keys object_pick parse_ip parse_json parse_url parse_xml percentile_cont "
    "percentile_disc previous_day random randstr ratio_to_report reduce regexp regexp_count regexp_extract_all "
    "regexp_instr regexp_like regexp_replace regexp_substr regexp_substr_all regr_avgx regr_avgy regr_count "
    "regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy rlike seq1 seq2 seq4 seq8 sha1_hex sha2 sha2_hex "
    "skew split_part square st_area st_asgeojson st_astext st_aswkt st_buffer st_centroid st_contains st_distance "
    "st_dwithin st_geogfromtext st_geohash st_intersects st_length st_makeline st_makepoint st_point st_within st_x "
    "st_y startswith stddev_pop stddev_samp strip_null_value strtok strtok_to_array sysdate system time_from_parts "
    "time_slice timeadd timediff timestamp_from_parts timestamp_ltz timestamp_ltz_from_parts timestamp_ntz "
    "timestamp_ntz_from_parts timestamp_tz timestamp_tz_from_parts timestampadd timestampdiff to_array to_binary "
    "to_boolean to_char to_date to_decimal to_double to_geography to_geometry to_json to_number to_numeric to_object "
    "to_time to_timestamp to_timestamp_ltz to_timestamp_ntz to_timestamp_tz to_varchar to_variant to_xml transform "
    "try_base64_decode_string try_cast try_hex_decode_string try_parse_json try_to_binary try_to_boolean try_to_date "
    "try_to_decimal try_to_double try_to_geography try_to_number try_to_numeric try_to_time try_to_timestamp "
    "try_to_timestamp_ltz try_to_timestamp_ntz try_to_timestamp_tz typeof unicode uniform uuid_string var_pop var_samp "
    "variance variance_pop variance_samp vector vector_cosine_similarity vector_inner_product vector_l1_distance "
    "vector_l2_distance weekiso weekofyear width_bucket xmlget yearofweek yearofweekiso zeroifnull zipf ";

/* ClickHouse has two thousand, in families, and each aggregate takes endings such as If and Merge. */
static const char *const clickhouse_families[] = {
    "accurateCast",
    "add",
    "age",
    "alphaTokens",
    "any",
    "appendTrailing",
    "approx_",
    "area",
    "arg",
    "array",
    "assumeNotNull",
    "avg",
    "bar",
    "base32",
    "base58",
    "base64",
    "bin",
    "bit",
    "bool_",
    "boundingRatio",
    "byteS",
    "caseWith",
    "change",
    "char",
    "cityHash",
    "clamp",
    "compareSubstrings",
    "concat",
    "contingency",
    "convertCharset",
    "corr",
    "cosineDistance",
    "count",
    "covar",
    "cramersV",
    "crc",
    "currentDatabase",
    "currentUser",
    "cut",
    "damerau",
    "date",
    "day_of_",
    "decode",
    "deltaSum",
    "denseRank",
    "distance",
    "distinct",
    "divide",
    "domain",
    "dotProduct",
    "dynamic",
    "editDistance",
    "empty",
    "encode",
    "endsWith",
    "entropy",
    "enum",
    "equals",
    "erf",
    "exp",
    "extract",
    "farm",
    "finalizeAggregation",
    "financial",
    "first",
    "fixedString",
    "flatten",
    "float",
    "format",
    "fragment",
    "from",
    "gcd",
    "generateUUID",
    "geo",
    "great",
    "group",
    "h3",
    "halfMD5",
    "hasAll",
    "hasAny",
    "hasSubs",
    "hasToken",
    "hex",
    "histogram",
    "hop",
    "hypot",
    "if",
    "ignore",
    "indexOf",
    "inet6_",
    "inet_",
    "initcap",
    "instr",
    "int",
    "IPv",
    "is_",
    "isFinite",
    "isInfinite",
    "isIP",
    "isNaN",
    "isNot",
    "isNull",
    "isValid",
    "isZero",
    "jaro",
    "JSON",
    "kurt",
    "L1",
    "L2",
    "lag",
    "last",
    "lcase",
    "lcm",
    "lead",
    "left",
    "length",
    "less",
    "levenshtein",
    "like",
    "LinfDistance",
    "locate",
    "log",
    "lowCardinality",
    "lower",
    "LpDistance",
    "make",
    "map",
    "match",
    "materialize",
    "max",
    "median",
    "mid",
    "min",
    "modulo",
    "monthName",
    "multi",
    "murmurHash",
    "negate",
    "neighbor",
    "netloc",
    "ngram",
    "nonNegative",
    "normalizeUTF8",
    "notEmpty",
    "notEquals",
    "notILike",
    "notLike",
    "now",
    "nullable",
    "number",
    "overlay",
    "parse",
    "path",
    "percentRank",
    "plus",
    "pointIn",
    "polygon",
    "port",
    "position",
    "positive",
    "printf",
    "protocol",
    "quantile",
    "queryString",
    "rand",
    "range",
    "rankCorr",
    "readWK",
    "regexp",
    "regr",
    "reinterpret",
    "replace",
    "retention",
    "reverse",
    "right",
    "round",
    "rowNumber",
    "running",
    "sequence",
    "series",
    "sha",
    "sigmoid",
    "simple",
    "singleValue",
    "sipHash",
    "skew",
    "sleep",
    "sparkbar",
    "split",
    "startsWith",
    "stddev",
    "stochastic",
    "str",
    "studentTTest",
    "sub",
    "sum",
    "throwIf",
    "time",
    "to",
    "transform",
    "translate",
    "trim",
    "tryBase",
    "tumble",
    "tuple",
    "ucase",
    "uint",
    "unbin",
    "unhex",
    "uniq",
    "untuple",
    "upper",
    "url_",
    "URLH",
    "URLPath",
    "UTC",
    "UUID",
    "var",
    "vector",
    "version",
    "visitParam",
    "width",
    "windowFunnel",
    "xor",
    "xxH",
    "yesterday",
    "YYYYMMDD",
    NULL,
};

/* Those that belong to no such family. */
static const char clickhouse_functions[] =
    " analysisofvariance anova arbitrary basename cardinality categoricalinformationvalue columns conv curdate "
    "decimal128 decimal32 decimal64 e ends_with getsubcolumn gini has hasphrase identity initializeaggregation isascii "
    "isdistinctfrom kolmogorovsmirnovtest largesttrianglethreebuckets lgamma lttb mannwhitneyutest meanztest "
    "microsecond millisecond naturalsortkey pmod proportionsztest scalarproduct servertimezone starts_with std tgamma "
    "theilsu welchttest yearweek ";

/* Those that read a dictionary, a table or a file, or that write. A table function can stand after IN too. */
static const char *const clickhouse_reaching[] = {"addressTo",
                                                  "dict",
                                                  "generateSerialID",
                                                  "hasColumnInTable",
                                                  "joinGet",
                                                  "timeSeriesData",
                                                  "timeSeriesMetric",
                                                  "timeSeriesSamples",
                                                  "timeSeriesSelector",
                                                  "timeSeriesTags",
                                                  "timeSeriesTimeRanges",
                                                  NULL};

/* A function of the user's has to be called with its schema, so only these few matter. */
static const char tsql_reaching[] =
    " ai_generate_embeddings certprivatekey changetable context_info object_definition opendatasource openquery "
    "openrowset openxml session_context ";

static const char tsql_describing[] = " col_length col_name columnproperty ident_current index_col indexkey_property "
                                      "indexproperty objectproperty objectpropertyex stats_date ";

static const char tsql_methods[] = " exist getancestor getlevel isdescendantof query starea stastext stbuffer "
                                   "stcontains stdistance stintersects stlength stwithin tostring value ";

static bool has_prefix_in(const char *const *prefixes, tb_str name)
{
    for (; *prefixes; prefixes++)
        if (tb_str_is_nocase(tb_str_slice(name, 0, TB_MIN(name.len, strlen(*prefixes))), *prefixes))
            return true;
    return false;
}

bool tb_clickhouse_function_reaches_out(tb_str name)
{
    bool asks_model = name.len > 2 && tb_str_starts(name, "ai") && name.data[2] != tb_lower(name.data[2]);
    return asks_model || has_prefix_in(clickhouse_reaching, name) ||
           tb_word_list_has(" file globalin globalnotin globalnotnullin globalnullin notin notnullin nullin ", name);
}

bool tb_warehouse_function_is_safe(tb_sql_family family, tb_str name)
{
    if (family == TB_FAMILY_TRINO) /* its functions can neither read tables nor write */
        return true;
    if (family == TB_FAMILY_TSQL)
        return !tb_word_list_has(tsql_reaching, name);
    if (tb_word_list_has(syntax_words, name) || tb_word_list_has(common_functions, name))
        return true;
    if (family == TB_FAMILY_SNOWFLAKE)
        return tb_word_list_has(snowflake_functions, name);
    if (tb_clickhouse_function_reaches_out(name))
        return false;
    return tb_word_list_has(clickhouse_functions, name) || has_prefix_in(clickhouse_families, name);
}

bool tb_warehouse_table_function_is_safe(tb_sql_family family, tb_str name)
{
    switch (family) {
    case TB_FAMILY_CLICKHOUSE:
        return tb_word_list_has(" generate_series generateseries numbers numbers_mt values view zeros ", name);
    case TB_FAMILY_SNOWFLAKE:
        return tb_word_list_has(" flatten generator split_to_table strtok_split_to_table ", name);
    case TB_FAMILY_TRINO:
        return tb_word_list_has(" json_table sequence unnest ", name);
    default:
        return tb_word_list_has(" generate_series openjson string_split ", name);
    }
}

bool tb_tsql_function_describes_tables(tb_str name)
{
    return tb_word_list_has(tsql_describing, name);
}

bool tb_tsql_method_is_safe(tb_str name)
{
    return tb_word_list_has(tsql_methods, name);
}
