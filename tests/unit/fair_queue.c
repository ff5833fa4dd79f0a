#include "net/fair_queue.h"

#include "support/check.h"

static struct fair_entry *start_next(const struct fair_queue *queue)
{
    struct fair_entry *entry = fair_queue_next(queue);
    fair_entry_start(entry);
    return entry;
}

TEST(the_owner_with_the_fewest_running_is_next)
{
    struct fair_queue queue;
    struct fair_entry entries[6] = {0}, *busy = entries, *other = entries + 4;
    fair_queue_init(&queue);
    for (size_t i = 0; i < 4; i++)
        fair_queue_add(&queue, &busy[i], "busy");
    assert_ptr_equal(start_next(&queue), &busy[0]);
    assert_ptr_equal(start_next(&queue), &busy[1]);
    for (size_t i = 0; i < 2; i++)
        fair_queue_add(&queue, &other[i], NULL);
    assert_int_equal(fair_queue_within_share(&queue, 1), 1);
    assert_int_equal(fair_queue_within_share(&queue, 3), 3);
    assert_ptr_equal(start_next(&queue), &other[0]);
    assert_ptr_equal(start_next(&queue), &other[1]);
    fair_entry_remove(&busy[2]);
    assert_ptr_equal(fair_queue_next(&queue), &busy[3]);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        fair_entry_remove(&entries[i]);
    assert_null(fair_queue_next(&queue));
    assert_int_equal(queue.waiting, 0);
}

TEST(owners_with_equally_many_take_turns)
{
    struct fair_queue queue;
    struct fair_entry entries[4] = {0};
    fair_queue_init(&queue);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        fair_queue_add(&queue, &entries[i], i < 2 ? "first" : "second");
    static const size_t order[] = {0, 2, 1, 3};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_ptr_equal(start_next(&queue), &entries[order[i]]);
        fair_entry_remove(&entries[order[i]]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_with_the_fewest_running_is_next),
        cmocka_unit_test(owners_with_equally_many_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
