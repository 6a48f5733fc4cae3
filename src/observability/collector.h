/* Where telemetry goes: an OTLP collector, or Google Cloud's Telemetry API. One thread uses a collector. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "observability/options.h"

typedef enum { TB_OTLP_TRACES, TB_OTLP_METRICS, TB_OTLP_SIGNAL_COUNT } tb_otlp_signal;

typedef struct tb_collector tb_collector;
typedef TB_VEC(tb_collector *) tb_collectors;

/* Those that the options and the OTEL_* variables ask for, perhaps none. */
bool tb_collectors_configure(tb_arena *arena, const tb_observe_options *options, tb_collectors *out, tb_error *err);

/* Blocks. What cannot be delivered is dropped, with one warning an outage. */
void tb_collector_send(tb_collector *collector, tb_otlp_signal signal, tb_str entries, const tb_stop *stop);

#define TB_EXPORT_TIMEOUT_VARIABLE "OTEL_EXPORTER_OTLP_TIMEOUT"

/* In nanoseconds, from a variable that holds milliseconds. */
int64_t tb_telemetry_interval(const char *variable_name, int64_t usual);
