#include "engine/guards/confirmation.h"

#include "text/hidden.h"

bool concern_is_confirmed(struct call *call, const char *concern, const char *setting)
{
    struct clearance *clearance = call->clearance;
    struct buf *visible = arena_buf(call->arena);
    hidden_text_escape(visible, str_of(concern));
    for (struct str lines = str_of(clearance->confirmed); lines.len > 0;)
        if (str_equal(str_cut(&lines, '\n'), buf_str(visible)))
            return true;
    buf_join(&clearance->question, "\n", buf_str(visible));
    if (!str_contains(buf_str(&clearance->advice), setting))
        buf_join(&clearance->advice, "; and ", str_of(setting));
    return false;
}

bool concerns_are_settled(struct call *call)
{
    struct clearance *clearance = call->clearance;
    clearance->is_asking = clearance->question.len > 0 && !call->outcome.error;
    if (clearance->is_asking)
        call_fail(call,
                  "%s was refused, and nothing was done. %s That needs the person's confirmation, and this client "
                  "cannot ask for it. Tell them; the operator can allow it with %s.",
                  call->tool->name, buf_cstr(&clearance->question), buf_cstr(&clearance->advice));
    return !call->outcome.error;
}

void clearance_free(struct clearance *clearance)
{
    buf_free(&clearance->question);
    buf_free(&clearance->advice);
    buf_free(&clearance->repositories);
}
