// A lane's workspace on a card that other programs share.
#include "device/cuda/workspace.cuh"

#include <memory>
#include <new>

extern "C" {
#include "support/check.h"
}

namespace {

size_t room; // what other programs leave of the card
size_t taken;

struct Block {
    std::shared_ptr<size_t> size;
    size_t bytes() const {
        return size ? *size : 0;
    }
};

void give_back(size_t *size) {
    taken -= *size;
    delete size;
}

Block allocate(size_t bytes) {
    if (taken + bytes > room) throw std::bad_alloc();
    taken += bytes;
    return {{new size_t(bytes), give_back}};
}

template <class Call> bool fails(Call call) {
    try {
        call();
        return false;
    } catch (const std::bad_alloc &) {
        return true;
    }
}

void it_grows_on_a_card_that_cannot_hold_both_sizes(void **) {
    cuzk::Workspace<Block> workspace(allocate);
    room = 10;
    workspace.resize(8);
    workspace.resize(10);
    assert_int_equal(workspace.at_least(4).bytes(), 10);
    workspace.resize(0);
    assert_int_equal(taken, 0);
}

void a_failed_growth_keeps_the_old_size(void **) {
    cuzk::Workspace<Block> workspace(allocate);
    room = 9;
    workspace.resize(8);
    assert_true(fails([&] { workspace.resize(10); }));
    assert_int_equal(workspace.bytes(), 8);
    assert_true(fails([&] { workspace.at_least(10); }));
    assert_int_equal(workspace.bytes(), 8);
}

void an_operation_takes_back_what_a_failed_growth_lost(void **) {
    for (const size_t later_room : {5, 9}) {
        cuzk::Workspace<Block> workspace(allocate);
        room = 8;
        workspace.resize(8);
        room = 3;
        assert_true(fails([&] { workspace.resize(10); }));
        assert_int_equal(workspace.bytes(), 0);
        assert_true(fails([&] { workspace.at_least(4); }));
        room = later_room;
        assert_int_equal(workspace.at_least(4).bytes(), later_room < 8 ? 4 : 8);
        assert_int_equal(workspace.bytes(), taken);
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(it_grows_on_a_card_that_cannot_hold_both_sizes),
        cmocka_unit_test(a_failed_growth_keeps_the_old_size),
        cmocka_unit_test(an_operation_takes_back_what_a_failed_growth_lost),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
