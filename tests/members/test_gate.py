"""The gate against simulated servers, on a clock that skips every wait."""

import asyncio
import random
from bisect import bisect_left

import pytest

from runs.members.base import Reply, ServiceError
from runs.members.ceilings import NO_CEILING, Ceiling, Share
from runs.members.gate import Gate, Request
from runs.members.model_errors import PassingError
from runs.members.queuing import Stopwatch


class SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__()
        self.now, select = 0.0, self._selector.select

        def skip(seconds):
            self.now += seconds or 0
            return select(0)

        self._selector.select = skip

    def time(self):
        return self.now


def now():
    return asyncio.get_running_loop().time()


class Server:
    def __init__(self, seconds=0.5, *, slots=10**6, queues=False, noise=0, fails=None, seed=0):
        self.seconds, self.queues, self.noise, self.fails = seconds, queues, noise, fails
        self.slots, self.dice = asyncio.Semaphore(slots), random.Random(seed)
        self.sent_at, self.refused, self.busy_seconds = [], 0, 0
        self.in_flight = self.most_in_flight = 0

    async def answer(self, model="m"):
        self.sent_at.append(now())
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(0.001)
            failure = self.fails and self.fails(self, model)
            if failure or (self.slots.locked() and not self.queues):
                self.refused += 1
                await asyncio.sleep(0.001)
                raise failure or PassingError("Full.", "rate_limit", retry_after=1)
            async with self.slots:
                seconds = self.seconds * self.dice.lognormvariate(0, self.noise)
                self.busy_seconds += seconds
                await asyncio.sleep(seconds)
            return Reply("Yes.", input_tokens=90, output_tokens=10)
        finally:
            self.in_flight -= 1


async def timed_call(gate, server, *, limit=600, model="m", party="", ceiling=NO_CEILING):
    """Returns the reply or the error, its stopwatch, and when it ended."""
    stopwatch = Stopwatch()
    try:
        async with stopwatch.limited_to(limit):
            result = await gate.call(Request(model, party, ceiling, 600), lambda: server.answer(model))
    except (ServiceError, TimeoutError) as error:
        result = error
    return result, stopwatch, now()


def simulate(scene):
    random.seed(0)
    return asyncio.run(scene(), loop_factory=SkippingLoop)


def flood(server, calls, *, share=None, **options):
    """Returns the errors among that many calls at once, and the seconds that they took."""

    async def scene():
        gate = Gate()
        gate.ceilings.share = share or Share()
        ended = await asyncio.gather(*(timed_call(gate, server, **options) for _ in range(calls)))
        assert (gate.in_flight, gate.queued) == (0, 0)
        return [result for result, *_ in ended if not isinstance(result, Reply)], now()

    return simulate(scene)


def busiest_minute(times):
    return max(bisect_left(times, start + 60) - index for index, start in enumerate(times))


def test_a_server_that_keeps_up_soon_has_a_thousand_calls_in_flight():
    server = Server()
    errors, seconds = flood(server, 4500)
    assert (errors, server.most_in_flight > 1000, seconds < 5) == ([], True, True)


@pytest.mark.parametrize("seed", range(5))
def test_replies_of_very_different_lengths_are_not_taken_for_a_queue(seed):
    server = Server(5, noise=0.8, seed=seed)
    flood(server, 2000)
    assert server.most_in_flight > 400


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("slots", [1, 2, 8, 50])
def test_a_server_that_refuses_beyond_its_slots_is_kept_full_and_seldom_refuses(slots, noise):
    server = Server(slots=slots, noise=noise)
    errors, seconds = flood(server, max(300, 40 * slots), limit=5 + 20 * noise)
    assert errors == []
    assert seconds < 1.25 * server.busy_seconds / slots
    assert server.refused < 0.1 * len(server.sent_at)


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize(("slots", "seconds"), [(1, 0.3), (1, 30), (8, 1)])
def test_a_server_that_queues_is_kept_busy_and_never_pushed_into_time_outs(slots, seconds, noise):
    server = Server(seconds, slots=slots, queues=True, noise=noise)
    errors, took = flood(server, 200 * slots, limit=seconds * (2.5 + 12 * noise))
    assert errors == []
    assert took < 1.25 * server.busy_seconds / slots
    assert server.most_in_flight <= 64 * slots


def test_a_server_that_fails_now_and_then_is_not_taken_for_a_full_one():
    server = Server(fails=lambda server, _: server.dice.random() < 0.1 and PassingError("Busy."))
    errors, seconds = flood(server, 2000)
    assert (errors, seconds < 30) == ([], True)


def test_an_outage_is_waited_out_together():
    server = Server(fails=lambda *_: 1 < now() < 181 and PassingError("Down."))
    errors, seconds = flood(server, 500)
    assert (errors, seconds < 200) == ([], True)
    assert server.refused < 300


def test_an_outage_that_outlasts_the_time_limit_fails_every_call_in_the_servers_words():
    errors, seconds = flood(Server(fails=lambda *_: PassingError("Down.")), 300, limit=60)
    assert ({str(error) for error in errors}, len(errors)) == ({"Down."}, 300)
    assert 60 <= seconds < 62


def test_a_server_that_hangs_does_not_take_its_time_limit_again_for_each_call():
    errors, seconds = flood(Server(10**6), 300, limit=60)
    assert (len(errors), seconds < 1200) == (300, True)


def test_nothing_is_sent_for_as_long_as_the_server_asks():
    server = Server(fails=lambda *_: now() < 1 and PassingError("Later.", "rate_limit", retry_after=7))
    flood(server, 50)
    assert [at for at in server.sent_at if 1 < at < 7] == []


def test_a_limit_by_the_minute_never_times_out_a_long_queue():
    def over_its_limit(server, _):
        this_minute = [at for at in server.sent_at if at // 60 == now() // 60]
        return len(this_minute) > 50 and PassingError("Later.", "rate_limit", retry_after=60 - now() % 60)

    errors, seconds = flood(Server(fails=over_its_limit), 500, limit=90)
    assert (errors, seconds < 12 * 60) == ([], True)


def test_one_model_that_is_down_holds_up_no_other_on_its_server():
    server = Server(fails=lambda _, model: model == "down" and PassingError("Down."))

    async def scene():
        gate = Gate()
        calls = [timed_call(gate, server, model=model, limit=60) for model in ["up", "down"] * 300]
        return await asyncio.gather(*calls)

    ended = simulate(scene)
    assert all(isinstance(result, Reply) and at < 20 for result, _, at in ended[::2])
    assert all(isinstance(result, ServiceError) and at < 65 for result, _, at in ended[1::2])


def test_queuing_is_not_charged():
    async def scene():
        gate, server, one = Gate(), Server(1), Ceiling(max_connections=1)
        return await asyncio.gather(*(timed_call(gate, server, limit=2, ceiling=one) for _ in range(20)))

    _, last, _ = simulate(scene)[-1]
    assert (round(last.charged_seconds), round(last.queued_seconds)) == (1, 19)


def test_a_single_run_does_not_wait_behind_an_experiment():
    async def scene():
        gate, server = Gate(), Server(slots=4)
        crowd = asyncio.gather(*(timed_call(gate, server, party="study") for _ in range(400)))
        await asyncio.sleep(5)
        _, _, ended_at = await timed_call(gate, server, party="run")
        await crowd
        return ended_at

    assert simulate(scene) < 7


@pytest.mark.parametrize(
    ("ceiling", "share", "a_minute"),
    [(Ceiling(rpm=60), 1, 60), (Ceiling(rpm=600), 0.5, 300), (Ceiling(tpm=12_000), 1, 120)],
)
def test_a_ceiling_by_the_minute_is_reached_and_not_passed(ceiling, share, a_minute):
    server = Server()
    flood(server, 3 * a_minute, ceiling=ceiling, share=Share(share))
    assert 0.9 * a_minute <= busiest_minute(server.sent_at) <= a_minute


@pytest.mark.parametrize(("share", "most"), [(Share(), 5), (Share(0.5), 2), (Share(0.5, places=3), 3)])
def test_max_connections_is_shared_out(share, most):
    server = Server()
    flood(server, 100, ceiling=Ceiling(max_connections=5), share=share)
    assert server.most_in_flight == most


def test_a_ceiling_binds_the_calls_that_do_not_give_it():
    async def scene():
        gate = Gate()
        ceilings = [Ceiling(max_connections=2), *[NO_CEILING] * 30]
        await asyncio.gather(*(timed_call(gate, server, ceiling=ceiling) for ceiling in ceilings))

    server = Server()
    simulate(scene)
    assert server.most_in_flight == 2


@pytest.mark.parametrize("seed", range(5))
def test_calls_that_are_cancelled_at_any_moment_leave_no_place_taken(seed):
    async def scene():
        gate, dice = Gate(), random.Random(seed)
        server = Server(slots=3, fails=lambda *_: dice.random() < 0.3 and PassingError("Down."))
        tasks = [asyncio.create_task(timed_call(gate, server)) for _ in range(100)]
        for task in dice.sample(tasks, 70):
            await asyncio.sleep(dice.choice([0, 0, 0.001, 0.5]))
            task.cancel()
        await asyncio.wait(tasks)
        answered = [task.result()[0] for task in tasks if not task.cancelled()]
        return gate.pace(), answered

    pace, answered = simulate(scene)
    assert (pace.in_flight, pace.queued) == (0, 0)
    assert {type(result) for result in answered} == {Reply}
