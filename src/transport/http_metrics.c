/* GET /metrics, in Prometheus's text format. Every caller may read it, so it names no caller and no repository. */
#include <inttypes.h>
#include <time.h>
#include <uv.h>

#include "base/version.h"
#include "engine/call.h"
#include "transport/http_endpoints.h"

static const uint64_t bucket_ms[DURATION_BUCKETS] = {10, 50, 100, 250, 500, 1000, 5000, 15000, 60000};

void metrics_count_call(struct http_metrics *metrics, const struct call *call, const char *outcome)
{
    const char *labels = arena_printf(call->arena, "tool=\"%s\",outcome=\"%s\"", call->tool->name, outcome);
    ttl_map_get(&metrics->tool_calls, str_of(labels), TTL_FOREVER)->count++;
}

void metrics_count_duration(struct http_metrics *metrics, uint64_t ms)
{
    size_t bucket = 0;
    while (bucket < DURATION_BUCKETS && ms > bucket_ms[bucket])
        bucket++;
    metrics->durations[bucket]++;
    metrics->total_ms += ms;
}

static const char *declare(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    return name;
}

static void add_gauge(struct buf *out, const char *name, const char *help, size_t value)
{
    buf_printf(out, "%s %zu\n", declare(out, name, "gauge", help), value);
}

static void add_durations(struct buf *out, const struct http_metrics *metrics)
{
    const char *name = declare(out, "forgejo_mcp_message_seconds", "histogram", "Time to answer an MCP message.");
    uint64_t count = 0;
    for (size_t i = 0; i < DURATION_BUCKETS; i++) {
        count += metrics->durations[i];
        buf_printf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, (double)bucket_ms[i] / 1000, count);
    }
    count += metrics->durations[DURATION_BUCKETS];
    buf_printf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_count %" PRIu64 "\n%s_sum %.3f\n", name, count, name, count,
               name, (double)metrics->total_ms / 1000);
}

static void add_counters(struct buf *out, const struct http_statistics *http, const struct ttl_map *tool_calls)
{
    const char *name = declare(out, "forgejo_mcp_http_responses_total", "counter", "HTTP responses by status.");
    for (int status = 0; status < HTTP_STATUS_LIMIT; status++)
        if (http->replies[status] > 0)
            buf_printf(out, "%s{status=\"%d\"} %" PRIu64 "\n", name, status, http->replies[status]);
    name = declare(out, "forgejo_mcp_tool_calls_total", "counter", "Tool calls that have ended.");
    if (tool_calls->size == 0)
        return;
    list_each (link, &tool_calls->by_age) {
        const struct ttl_entry *calls = CONTAINER_OF(link, struct ttl_entry, link);
        buf_printf(out, "%s{%.*s} %" PRId64 "\n", name, STR_ARG(calls->key), calls->count);
    }
}

void endpoint_metrics(void *context, struct admission *admission)
{
    const struct http_transport *transport = context;
    const struct http_statistics *http = http_server_statistics(transport->http);
    struct buf *out = arena_buf(&admission->exchange->arena);
    size_t messages = 0, resident = 0;
    list_each (link, &transport->messages)
        messages++;
    uv_resident_set_memory(&resident);
    buf_printf(out, "%s{version=\"" PROGRAM_VERSION "\"} 1\n",
               declare(out, "forgejo_mcp_build_info", "gauge", "The running version."));
    add_gauge(out, "forgejo_mcp_http_connections", "Open client connections.", http->connections);
    add_gauge(out, "forgejo_mcp_http_buffered_bytes", "Request and reply bytes held in memory.", http->buffered_bytes);
    add_gauge(out, "forgejo_mcp_messages_in_flight", "MCP messages being worked on.", messages);
    add_counters(out, http, &transport->metrics.tool_calls);
    add_durations(out, &transport->metrics);
    add_gauge(out, "process_resident_memory_bytes", "Resident memory.", resident);
    buf_printf(out, "%s %.3f\n", declare(out, "process_cpu_seconds_total", "counter", "User and system CPU time."),
               (double)clock() / CLOCKS_PER_SEC);
    http_respond(admission->exchange, HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8", buf_str(out));
}
