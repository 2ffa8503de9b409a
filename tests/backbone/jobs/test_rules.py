import pytest
from hypothesis import given
from hypothesis import strategies as st

from backroom.backbone.jobs import rules
from backroom.backbone.jobs.rules import Execution, Recovery

counts = st.integers(0, 8)


@given(st.integers(1, 6), counts, counts, counts)
def test_admission_fills_the_slots_in_order_and_low_never_takes_the_last(limit, running, normals, lows):
    normal, low = [f"n{n}" for n in range(normals)], [f"l{n}" for n in range(lows)]
    chosen = rules.admit(limit, running, normal, low)
    assert chosen == (normal + low)[: len(chosen)]
    assert not chosen or running + len(chosen) <= limit
    assert len(chosen) >= min(normals, limit - running)
    if limit > 1 and set(chosen) & set(low):
        assert running + len(chosen) < limit
    if running == 0 and normals + lows:
        assert chosen


@pytest.mark.parametrize(
    ("execution", "attempted", "idle", "restarts", "remedy"),
    [
        (Execution(running=True), True, 599, 0, Recovery.LEAVE),
        (Execution(running=True), True, 600, 0, Recovery.RESTART),
        (None, False, 9999, rules.RESTARTS, Recovery.START),
        (None, True, 0, 0, Recovery.RESTART),
        (Execution(False, "States.Runtime"), False, 0, rules.RESTARTS, Recovery.GIVE_UP),
        (Execution(False, "Outage"), True, 0, rules.RESTARTS, Recovery.RESTART_FREE),
    ],
)
def test_what_the_sweep_does(execution, attempted, idle, restarts, remedy):
    assert rules.recovery_for(execution, attempted=attempted, idle_seconds=idle, restarts=restarts) is remedy


def test_a_restart_of_the_whole_stack_is_not_counted_against_a_job():
    remedy = rules.recovery_for(None, attempted=True, idle_seconds=0, restarts=rules.RESTARTS, outage=True)
    assert remedy is Recovery.RESTART_FREE


@given(st.integers(2, 6), st.lists(st.sampled_from(["normal", "slow", "end"]), max_size=40))
def test_jobs_with_a_slow_host_always_have_a_slot_and_never_have_them_all(limit, steps):
    waiting, running = {"normal": [], "slow": []}, []
    for number, step in enumerate(steps):
        if step == "end":
            running = running[1:]
        else:
            waiting[step].append(f"{step} {number}")
        slow = sum(job.startswith("slow") for job in running)
        chosen = rules.admit(limit, len(running), waiting["normal"], [], waiting["slow"], slow)
        waiting = {queue: [job for job in jobs if job not in chosen] for queue, jobs in waiting.items()}
        running += chosen
        slow = sum(job.startswith("slow") for job in running)
        assert len(running) <= limit
        assert slow < limit
        assert slow or not waiting["slow"] or len(running) == limit
        assert len(running) == limit or not waiting["normal"]
