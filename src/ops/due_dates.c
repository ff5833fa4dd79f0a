/* A due date is a day in the forge's calendar, but its API takes an instant and shows it in the server's time zone. */
#include <stdlib.h>

#include "engine/fetch.h"
#include "ops/params.h"

/* For a token that cannot read the repository: with this offset, the day is right from UTC-11 to UTC+12. */
enum { UNKNOWN_ZONE_HOURS = 12 };

/* The zone's offset may be an hour more on the due date than it is now, for summer time. Taking it to be so keeps the
 * instant within the last hours of the right day. */
static const char *zone_for_due_date(struct arena *arena, struct str forge_time)
{
    struct str offset = str_skip(forge_time, strlen("2000-01-01T00:00:00"));
    int64_t hours = 0, minutes = 0;
    bool is_west = str_take_prefix(&offset, "-");
    str_take_prefix(&offset, "+");
    if (!str_is(offset, "Z") && !(str_to_int(str_cut(&offset, ':'), &hours) && str_to_int(offset, &minutes)))
        hours = UNKNOWN_ZONE_HOURS - 1;
    int east = (is_west ? -1 : 1) * (int)(hours % 24 * 60 + minutes % 60) + 60;
    return arena_printf(arena, "%c%02d:%02d", east < 0 ? '-' : '+', abs(east) / 60, abs(east) % 60);
}

static struct next send_end_of_day(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    const struct response *clock = preparation->state;
    if (clock->outcome.error && clock->outcome.status != HTTP_STATUS_FORBIDDEN)
        return call_fail_with(call, &clock->outcome);
    const char *zone = zone_for_due_date(call->arena, json_get_str(clock->json, "updated_at"));
    preparation->wire = json_new_str(
        call->arena, str_of(arena_printf(call->arena, "%sT23:59:59%s", preparation->value->text.data, zone)));
    return done();
}

struct next prepare_due_date(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    preparation->state = ARENA_NEW(call->arena, struct response);
    call_fetch(call, &(struct request){ENDPOINT_LOCAL_TIME, .optional = true}, preparation->state);
    return then(send_end_of_day);
}
