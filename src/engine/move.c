#include "engine/move.h"

#include "engine/params.h"
#include "engine/reply.h"
#include "engine/target.h"

static bool is_own(const struct move *move, const char *repository)
{
    return repository && move->from && str_is_nocase(str_of(repository), move->from);
}

bool move_notice(struct call *call, const char *repository, const struct url *to)
{
    struct move *move = call->move;
    if (!is_own(move, repository) || move->is_too_late || (move->to && !move->is_due) ||
        !forge_is_native(call->forge) ||
        !str_starts(str_of(to->target), arena_printf(call->arena, "%s/repos/", call->forge->api.target)))
        return false;
    struct str name = str_of(forge_repository_at(call->arena, call->forge, to)), repo = name,
               owner = str_cut(&repo, '/');
    if (check_forge_name(call->arena, &owner) || check_forge_name(call->arena, &repo) || is_own(move, name.data))
        return false;
    move->to = arena_cstr(move->arena, name);
    move->is_due = true;
    call_fail(move->root, "The repository has moved.");
    return true;
}

void move_rule_out(struct call *call, const char *repository, bool is_write)
{
    call->move->is_too_late |= is_write || is_own(call->move, repository);
}

void move_apply(struct call *call)
{
    struct move *move = call->move;
    if (call->tool->scope != SCOPE_REPOSITORY)
        return;
    if (!move->to) {
        move->from = arena_cstr(move->arena, str_of(call_repository(call)));
        return;
    }
    call_move_to(call, move->to);
}

void move_report(struct call *call)
{
    if (call->move->to && !call->reply->is_error && str_starts(buf_str(&call->reply->head), "{"))
        reply_add_remark(call, "moved_to", call->move->to);
}
