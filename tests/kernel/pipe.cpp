/* Pipes, queues, buffers and tensors, and what each refuses. */
#include "harness.h"

using namespace AscendC;

template <int32_t Depth> using In = TQue<TPosition::VECIN, Depth>;

static void a_queue_is_first_in_first_out(void **) {
    Device<int32_t> seen(9);
    assert_ok(run(1, [&] {
        TPipe pipe;
        In<3> queue;
        pipe.InitBuffer(queue, 3, 33);
        int32_t made = 0, taken = 0;
        for (int batch : {1, 3, 2, 3}) {
            for (int i = 0; i < batch; i++) {
                ASSERT(queue.HasIdleBuffer() && queue.VacantInQue());
                LocalTensor<int32_t> tile = queue.AllocTensor<int32_t>();
                ASSERT(tile.GetSize() == 16);
                tile(15) = made++;
                queue.EnQue(tile);
            }
            ASSERT(queue.GetTensorCountInQue() == batch && queue.HasIdleBuffer() == (batch < 3));
            while (queue.HasTensorInQue()) {
                LocalTensor<int32_t> tile = queue.DeQue<int32_t>();
                seen.SetValue(taken++, tile.GetValue(15));
                queue.FreeTensor(tile);
            }
        }
    }));
    assert_same(seen.read(), counting<int32_t>(9));
}

static void bound_and_in_place_queues_carry_data(void **) {
    Device<float> x(counting<float>(16)), y(16);
    assert_ok(run(1, [&] {
        TPipe pipe;
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
        In<0> in_place;
        GetTPipePtr()->InitBuffer(through, 1, 32);
        pipe.InitBuffer(in_place, 2, 32);
        LocalTensor<float> tile = through.AllocTensor<float>(), spare;
        DataCopy(tile, x, 8);
        through.EnQue<TPosition::GM, TPosition::VECIN>(tile);
        DataCopy(y, through.DeQue<TPosition::GM, TPosition::VECIN, float>(), 8);

        in_place.AllocTensor(spare);
        in_place.AllocTensor(tile);
        DataCopy(tile, x[8], 8);
        in_place.EnQue(spare);
        in_place.EnQue(tile);
        in_place.DeQue(tile);
        DataCopy(y[8], tile, 8);
    }));
    assert_same(y.read(), counting<float>(16));
}

static void views_share_their_buffer(void **) {
    assert_ok(run(1, [&] {
        TPipe pipe;
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 100);
        const LocalTensor<float> whole = buffer.Get<float>();
        ASSERT(whole.GetSize() == 32 && whole[10].GetSize() == 22 && whole[40].GetSize() == 0);
        ASSERT(buffer.Get<half>(5).GetSize() == 5 &&
               whole.ReinterpretCast<int4b_t>().GetSize() == 256);
        whole[8].SetValue(1, 1.0);
        ASSERT(buffer.GetWithOffset<uint32_t>(8, 32).GetValue(1) == 0x3f800000);
        ASSERT(whole.ReinterpretCast<bfloat16_t>()(19) == 1);
        LocalTensor<float> part = whole;
        part.SetSize(3);
        ASSERT(part.GetLength() == 12 && whole.GetLength() == 128);
    }));
}

template <TPosition Position> static void fills_exactly(int bytes, const char *memory) {
    auto ask = [](int first, int second) {
        return run(1, [=] {
            TPipe pipe;
            TQue<Position, 1> queue;
            TBuf<Position> buffer;
            pipe.InitBuffer(queue, 2, first);
            AT(pipe.InitBuffer(buffer, second));
            buffer.template Get<char>().SetValue(second - 1, 1);
        });
    };
    assert_ok(ask(1000, bytes - 2048));
    assert_stops(ask(1000, bytes - 2047), FAULT, memory, std::to_string(bytes).c_str(),
                 "2048 are taken");
}

static void buffers_must_fit_the_chip(void **) {
    fills_exactly<TPosition::VECIN>(192 << 10, "unified buffer");
    fills_exactly<TPosition::A1>(512 << 10, "L1");
    fills_exactly<TPosition::A2>(64 << 10, "L0A");
    fills_exactly<TPosition::B2>(64 << 10, "L0B");
    fills_exactly<TPosition::CO1>(128 << 10, "L0C");
    device_restart("UNCANNY_SOC", "Ascend310P3");
    fills_exactly<TPosition::VECOUT>(256 << 10, "Ascend310P3");
    device_restart("UNCANNY_SOC", nullptr);
}

/* Runs body(pipe, a queue of depth 1 with two buffers). */
template <typename Body> static int with_queue(Body body) {
    return run(3, [&] {
        TPipe pipe;
        In<1> queue;
        pipe.InitBuffer(queue, 2, 64);
        body(pipe, queue);
    });
}

static void absurd_sizes_are_refused(void **) {
    auto ask = [](int64_t buffers, int64_t bytes) {
        return with_queue(
            [=](TPipe &pipe, In<1> &queue) { AT(pipe.InitBuffer(queue, buffers, bytes)); });
    };
    assert_stops(ask(0, 32), FAULT, "at least 1 buffer");
    assert_stops(ask(63, 32), FAULT, "may have 64 buffers");
    assert_stops(ask(1, -32), FAULT, "-32 bytes");
    assert_stops(ask(1, INT64_C(1) << 32), FAULT, "4294967296 bytes");
}

static void a_queue_that_would_wait_for_ever_stops(void **) {
    assert_stops(with_queue([](TPipe &, In<1> &queue) { AT(queue.DeQue<float>()); }), HANG,
                 "block 0", "VECIN queue is empty");
    assert_stops(with_queue([](TPipe &, In<1> &queue) {
                     queue.AllocTensor<float>();
                     queue.AllocTensor<float>();
                     AT(queue.AllocTensor<float>());
                 }),
                 HANG, "no free buffer", "gave it 2");
    assert_stops(with_queue([](TPipe &pipe, In<1> &queue) {
                     pipe.InitBuffer(queue, 9, 32);
                     for (int i = 0; i < 8; i++) {
                         queue.AllocTensor<float>();
                     }
                     AT(queue.AllocTensor<float>());
                 }),
                 HANG, "allows 8 tensors");
}

/* Runs body(pipe, queue, a tensor that is held from the queue). */
template <typename Body> static int with_tensor(Body body) {
    return with_queue(
        [&](TPipe &pipe, In<1> &queue) { body(pipe, queue, queue.AllocTensor<float>()); });
}

static void misuse_of_a_queue_stops(void **) {
    assert_stops(run(1, [] { AT(In<1>().AllocTensor<half>()); }), FAULT, "InitBuffer comes first");
    assert_stops(run(1, [] { AT(GetTPipePtr()); }), FAULT, "TPipe");
    assert_stops(with_tensor([](TPipe &, In<1> &queue, auto tile) {
                     queue.EnQue(tile);
                     AT(queue.EnQue(queue.AllocTensor<float>()));
                 }),
                 FAULT, "depth is 1");
    assert_stops(with_tensor([](TPipe &, In<1> &queue, auto tile) {
                     queue.EnQue(tile);
                     AT(queue.FreeTensor(tile));
                 }),
                 FAULT, "is in the queue");
    assert_stops(with_tensor([](TPipe &, In<1> &queue, auto tile) {
                     queue.FreeTensor(tile);
                     AT(queue.FreeTensor(tile));
                 }),
                 FAULT, "freed already");
    assert_stops(with_tensor([](TPipe &, In<1> &queue, auto tile) {
                     queue.FreeTensor(tile);
                     AT(tile.GetValue(0));
                 }),
                 FAULT, "after FreeTensor");
    assert_stops(with_tensor([](TPipe &pipe, In<1> &, auto tile) {
                     In<1> other;
                     pipe.InitBuffer(other, 1, 32);
                     AT(other.EnQue(tile));
                 }),
                 FAULT, "but from another");
    assert_stops(
        with_queue([](TPipe &pipe, In<1> &queue) { AT(queue.EnQue(local<float>(pipe, 8))); }),
        FAULT, "a TBuf");
}

static void reset_releases_everything(void **) {
    assert_ok(with_queue([](TPipe &pipe, In<1> &queue) {
        for (int round = 0; round < 300; round++) {
            pipe.Reset();
            pipe.InitBuffer(queue, 3, 64 << 10);
            queue.EnQue(queue.AllocTensor<float>());
            queue.DeQue<float>().SetValue(0, round);
        }
    }));
    assert_stops(with_tensor([](TPipe &pipe, In<1> &, auto tile) {
                     pipe.Reset();
                     AT(tile.GetValue(0));
                 }),
                 FAULT, "Reset or Destroy");
    assert_stops(with_queue([](TPipe &pipe, In<1> &queue) {
                     pipe.Destroy();
                     AT(queue.AllocTensor<float>());
                 }),
                 FAULT, "Reset or Destroy");
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_is_first_in_first_out),
        cmocka_unit_test(bound_and_in_place_queues_carry_data),
        cmocka_unit_test(views_share_their_buffer),
        cmocka_unit_test(buffers_must_fit_the_chip),
        cmocka_unit_test(absurd_sizes_are_refused),
        cmocka_unit_test(a_queue_that_would_wait_for_ever_stops),
        cmocka_unit_test(misuse_of_a_queue_stops),
        cmocka_unit_test(reset_releases_everything),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
