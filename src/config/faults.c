#include "config/faults.h"

#include "base/buf.h"
#include "base/log.h"

void tb_faults_add(tb_faults *faults, tb_severity severity, tb_position at, const char *format, ...)
{
    if (faults->counts[severity]++ >= TB_MAX_FAULTS)
        return;
    va_list args;
    va_start(args, format);
    const char *message = tb_vformat(faults->arena, format, args).data;
    va_end(args);
    at.file = tb_text_copy(faults->arena, at.file);
    TB_PUSH(faults->arena, &faults->list, (tb_fault){severity, at, message});
}

static bool is_after(tb_position a, tb_position b)
{
    return a.line != b.line ? a.line > b.line : a.column > b.column;
}

static bool same_file(tb_position a, tb_position b)
{
    return tb_str_equal(tb_str_of(a.file), tb_str_of(b.file));
}

/* Where the fault at `index` belongs among those before it, which are sorted. */
static size_t place_of(const tb_fault *faults, size_t index)
{
    size_t place = index;
    for (size_t i = 0; i < index; i++) {
        if (!same_file(faults[i].at, faults[index].at))
            continue;
        if (is_after(faults[i].at, faults[index].at))
            return i;
        place = i + 1;
    }
    return place;
}

void tb_faults_sort(tb_faults *faults)
{
    tb_fault *items = faults->list.items;
    for (size_t i = 1; i < faults->list.count; i++) {
        tb_fault moved = items[i];
        size_t place = place_of(items, i);
        memmove(items + place + 1, items + place, (i - place) * sizeof *items);
        items[place] = moved;
    }
}

const char *tb_position_text(tb_arena *arena, tb_position at)
{
    if (!at.file)
        return "the command line";
    return at.line ? tb_format(arena, "%s:%u:%u", at.file, at.line, at.column).data : at.file;
}

const char *tb_fault_text(tb_arena *arena, const tb_fault *fault, const char *label)
{
    if (!fault->at.file)
        return tb_format(arena, "%s%s", label, fault->message).data;
    return tb_format(arena, "%s: %s%s", tb_position_text(arena, fault->at), label, fault->message).data;
}

bool tb_faults_conclude(tb_faults *faults, tb_error *err)
{
    tb_faults_sort(faults);
    tb_buf errors = tb_buf_new(faults->arena, TB_NO_LIMIT);
    TB_EACH (fault, faults->list) {
        const char *text = tb_fault_text(faults->arena, fault, "");
        if (fault->severity == TB_FAULT_ERROR)
            tb_buf_printf(&errors, "%s%s", errors.len ? "\n" : "", text);
        else if (fault->severity != TB_FAULT_RISK)
            tb_log(TB_WARN, "%s", text);
    }
    if (tb_faults_errors(faults) > TB_MAX_FAULTS)
        tb_buf_printf(&errors, "\nand %s%zu more", tb_faults_errors(faults) > TB_MAX_COUNTED_FAULTS ? "at least " : "",
                      tb_faults_errors(faults) - TB_MAX_FAULTS);
    if (errors.len)
        return tb_fail(err, TB_ERR_CONFIG, "%s", tb_buf_str(&errors).data);
    return true;
}
