#include "text/merge.h"

/* Moves past a side's added lines. */
static int skip_added(const struct line_diff *diff, int line)
{
    while (diff->new.changed[line])
        line++;
    return line;
}

/* How many lines from these places on neither side has touched. */
static int count_kept(const struct line_diff *ours, const struct line_diff *theirs, int line, int our, int their)
{
    int count = 0;
    while (line + count < ours->old.count && !ours->old.changed[line + count] && !theirs->old.changed[line + count] &&
           !ours->new.changed[our + count] && !theirs->new.changed[their + count])
        count++;
    return count;
}

/* Each stretch ends at a line that both sides kept, and only one of them may have changed what is in it. */
bool merge_lines(struct buf *out, const struct line_diff *ours, const struct line_diff *theirs)
{
    const struct diff_side *base = &ours->old;
    for (int line = 0, our = 0, their = 0; line <= base->count; line++, our++, their++) {
        int kept = count_kept(ours, theirs, line, our, their);
        buf_add(out, diff_side_lines(base, line, line + kept));
        line += kept;
        our += kept;
        their += kept;
        int from = line, our_from = our, their_from = their;
        for (;; line++) {
            our = skip_added(ours, our);
            their = skip_added(theirs, their);
            if (!ours->old.changed[line] && !theirs->old.changed[line])
                break;
            our += !ours->old.changed[line];
            their += !theirs->old.changed[line];
        }
        struct str old = diff_side_lines(base, from, line), our_text = diff_side_lines(&ours->new, our_from, our),
                   their_text = diff_side_lines(&theirs->new, their_from, their);
        if (!str_equal(old, our_text) && !str_equal(old, their_text) && !str_equal(our_text, their_text))
            return false;
        buf_add(out, str_equal(old, our_text) ? their_text : our_text);
        buf_add(out, diff_side_lines(base, line, MIN(line + 1, base->count)));
    }
    return true;
}
