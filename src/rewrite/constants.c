/* Values that are the same for every row. One that could fail would fail only if some row got as far as it, and so
 * would tell of that row. These are literals, which an engine converts before it reads any, and moments near now. */
#include "rewrite/rewriter.h"

#include "sql/builtins.h"

enum { MAX_INTERVAL_DIGITS = 3 };

static const char units[] = " day days hour hours minute minutes month months second seconds week weeks year years ";
static const char *const day_formats[] = {"%Y%m%d", "%y%m%d", "%Y%m", "%Y", "%F", "%Y-%m-%d", "%Y_%m_%d", NULL};
static const char time_types[] = " date datetime timestamp timestamptz ";

static bool is_kind(const tb_outline *outline, size_t at, tb_token_kind kind)
{
    return tb_token_at(outline, at)->kind == kind;
}

static size_t count_digits(tb_str text)
{
    size_t count = 0;
    while (count < text.len && tb_is_digit(text.data[count]))
        count++;
    return count;
}

static bool is_small_number(tb_str text)
{
    return text.len > 0 && text.len <= MAX_INTERVAL_DIGITS && count_digits(text) == text.len;
}

/* INTERVAL 7 DAY, INTERVAL '7' DAY or INTERVAL '7 days'. */
static size_t skip_interval(const tb_outline *outline, size_t at)
{
    if (!tb_keyword_at(outline, at, " interval "))
        return 0;
    tb_str unit = tb_token_unquote(outline->arena, tb_token_at(outline, at + 1)), amount;
    if (is_kind(outline, at + 1, TB_TOKEN_QUOTED_NAME) || !tb_str_next(&unit, ' ', &amount) || !is_small_number(amount))
        return 0;
    if (unit.data)
        return tb_word_list_has(units, unit) ? at + 2 : 0;
    return tb_keyword_at(outline, at + 2, units) ? at + 3 : 0;
}

static size_t skip_now(const tb_outline *outline, size_t at)
{
    bool is_called = tb_symbol_at(outline, at + 1, '(') && tb_symbol_at(outline, at + 2, ')');
    if (is_called && tb_keyword_at(outline, at,
                                   " curdate current_date current_datetime current_timestamp now "
                                   "utc_date utc_timestamp "))
        return at + 3;
    return tb_keyword_at(outline, at, " current_date current_timestamp ") ? at + 1 : 0;
}

static size_t skip_moment(const tb_outline *outline, size_t at)
{
    if (tb_keyword_at(outline, at, " date_add date_sub datetime_add datetime_sub timestamp_add timestamp_sub ")) {
        size_t comma = tb_symbol_at(outline, at + 1, '(') ? skip_now(outline, at + 2) : 0;
        size_t close = comma && tb_symbol_at(outline, comma, ',') ? skip_interval(outline, comma + 1) : 0;
        return close && tb_symbol_at(outline, close, ')') ? close + 1 : 0;
    }
    size_t end = skip_now(outline, at);
    if (!end || (!tb_symbol_at(outline, end, '+') && !tb_symbol_at(outline, end, '-')))
        return end;
    return is_small_number(tb_token_at(outline, end + 1)->text) ? end + 2 : skip_interval(outline, end + 1);
}

/* SQLite's date('now', '-7 days'), which gives NULL for what it cannot read. */
static size_t skip_date_call(const tb_outline *outline, size_t at)
{
    if (!tb_keyword_at(outline, at, " date datetime ") || !tb_symbol_at(outline, at + 1, '('))
        return 0;
    size_t end = tb_skip_token(outline, at + 1);
    for (size_t inside = at + 2; inside + 1 < end; inside++) {
        const tb_token *token = tb_token_at(outline, inside);
        bool asks_system = tb_str_contains(tb_str_lower(outline->arena, token->text), "utc") ||
                           tb_str_contains(tb_str_lower(outline->arena, token->text), "local");
        if (asks_system || (token->kind != TB_TOKEN_STRING && !tb_token_is_symbol(token, ',')))
            return 0;
    }
    return end;
}

/* DATE '2024-01-02' or '2024-01-02'::date. */
static size_t skip_typed_string(const tb_outline *outline, size_t at, const char *types)
{
    if (tb_keyword_at(outline, at, types) && is_kind(outline, at + 1, TB_TOKEN_STRING))
        return at + 2;
    bool is_cast = is_kind(outline, at, TB_TOKEN_STRING) && tb_symbol_at(outline, at + 1, ':') &&
                   tb_symbol_at(outline, at + 2, ':') && tb_keyword_at(outline, at + 3, types);
    return is_cast ? at + 4 : 0;
}

/* A quoted day that every month has, or the end of a month that has it. */
static bool is_plain_date(const tb_outline *outline, size_t at)
{
    static const int month_lengths[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    tb_str text = tb_token_at(outline, at)->text;
    if (!is_kind(outline, at, TB_TOKEN_STRING) || !text.data || text.len != sizeof "'2024-01-02'" - 1)
        return false;
    tb_str year = tb_str_from(text, 1), month = tb_str_from(text, 6), day = tb_str_from(text, 9);
    if (count_digits(year) != 4 || count_digits(month) != 2 || count_digits(day) != 2 || year.data[0] == '0' ||
        month.data[-1] != '-' || day.data[-1] != '-')
        return false;
    int month_number = ((month.data[0] - '0') * 10) + (month.data[1] - '0');
    int day_number = ((day.data[0] - '0') * 10) + (day.data[1] - '0');
    return month_number <= 12 && day_number >= 1 && day_number <= month_lengths[month_number];
}

/* BigQuery's TIMESTAMP('2024-01-02') and TIMESTAMP(CURRENT_DATE()). */
static size_t skip_conversion(const tb_outline *outline, size_t at)
{
    if (!tb_keyword_at(outline, at, " date datetime timestamp ") || !tb_symbol_at(outline, at + 1, '('))
        return 0;
    size_t close = is_plain_date(outline, at + 2) ? at + 3 : skip_moment(outline, at + 2);
    return close && tb_symbol_at(outline, close, ')') ? close + 1 : 0;
}

/* FORMAT_DATE('%Y%m%d', CURRENT_DATE()), by which a query picks the tables of some days. */
static size_t skip_formatted_day(const tb_outline *outline, size_t at)
{
    if (!tb_keyword_at(outline, at, " format_date ") || !tb_symbol_at(outline, at + 1, '(') ||
        !is_kind(outline, at + 2, TB_TOKEN_STRING) || !tb_symbol_at(outline, at + 3, ','))
        return 0;
    tb_str format = tb_token_unquote(outline->arena, tb_token_at(outline, at + 2));
    size_t close = skip_moment(outline, at + 4);
    bool is_known = tb_words_index(day_formats, format) >= 0;
    return is_known && close && tb_symbol_at(outline, close, ')') ? close + 1 : 0;
}

/* Not to WEEK, which fails on the first days of the year 1. */
tb_token_span tb_truncated_column(const tb_rewriter *self, size_t at)
{
    const tb_outline *outline = &self->outline;
    if (!self->syntax->prunes_by_dates || !tb_symbol_at(outline, at + 1, '('))
        return (tb_token_span){0};
    tb_token_span column = {at + 2, tb_skip_dotted_name(outline, at + 2)};
    size_t close = column.end;
    if (tb_keyword_at(outline, at, " date_trunc datetime_trunc timestamp_trunc ") &&
        tb_symbol_at(outline, close, ',') && tb_keyword_at(outline, close + 1, " hour day month quarter year "))
        close += 2;
    else if (!tb_keyword_at(outline, at, " date "))
        return (tb_token_span){0};
    return tb_symbol_at(outline, close, ')') ? column : (tb_token_span){0};
}

static size_t skip_number(const tb_outline *outline, size_t at)
{
    at += tb_symbol_at(outline, at, '-');
    tb_str text = tb_token_at(outline, at)->text;
    bool is_hexadecimal = text.len > 1 && tb_lower(text.data[1]) == 'x'; /* which SQLite may find too big */
    return is_kind(outline, at, TB_TOKEN_NUMBER) && !is_hexadecimal ? at + 1 : 0;
}

/* MySQL converts x'ff' to a column's character set only once a row gets as far as the comparison. */
static bool is_safe_string(const tb_outline *outline, size_t at, tb_comparability column)
{
    if (!is_kind(outline, at, TB_TOKEN_STRING))
        return false;
    char prefix = tb_lower(tb_token_at(outline, at)->text.data[0]);
    return (prefix != 'x' && prefix != 'b') || column != TB_COMPARES_AS_TEXT;
}

/* CAST('2024-01-02' AS DATE). */
static size_t skip_cast_date(const tb_outline *outline, size_t at)
{
    bool is_cast = tb_keyword_at(outline, at, " cast ") && tb_symbol_at(outline, at + 1, '(') &&
                   is_plain_date(outline, at + 2) && tb_keyword_at(outline, at + 3, " as ") &&
                   tb_keyword_at(outline, at + 4, " date ") && tb_symbol_at(outline, at + 5, ')');
    return is_cast ? at + 6 : 0;
}

size_t tb_skip_constant(const tb_rewriter *self, size_t at, tb_comparability column)
{
    const tb_outline *outline = &self->outline;
    bool takes_all = column == TB_COMPARES_WITH_ANYTHING;
    bool is_number = takes_all || column == TB_COMPARES_AS_EXACT_NUMBER || column == TB_COMPARES_AS_FLOAT;
    if (column == TB_COMPARES_WITH_NOTHING || at >= outline->tokens.count)
        return 0;
    size_t end = 0;
    if (takes_all)
        end = skip_date_call(outline, at);
    if (!end && is_number)
        end = skip_number(outline, at);
    if (!end && (takes_all || column == TB_COMPARES_AS_TIME))
        end = TB_MAX(skip_moment(outline, at), skip_typed_string(outline, at, time_types));
    if (!end && column == TB_COMPARES_AS_TIME)
        end = skip_cast_date(outline, at);
    if (!end && self->syntax->prunes_by_dates && column == TB_COMPARES_AS_TIME)
        end = skip_conversion(outline, at);
    if (!end && self->syntax->prunes_by_dates && column == TB_COMPARES_AS_TEXT)
        end = skip_formatted_day(outline, at);
    if (!end && column == TB_COMPARES_WITHIN_TYPE)
        end = skip_typed_string(outline, at, " uuid ");
    if (end)
        return end;
    bool is_truth = (is_number || column == TB_COMPARES_WITHIN_TYPE) && tb_keyword_at(outline, at, " true false ");
    return is_truth || is_safe_string(outline, at, column) || self->placeholders[at] ? at + 1 : 0;
}
