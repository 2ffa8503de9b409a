"""The contract with ministack's private names. It runs apart, since importing ministack changes a process."""

import subprocess
import sys
import textwrap


def run(script):
    prelude = "from backroom.local.stack.server.ministack_adapter import *\npatch()\n"
    done = subprocess.run([sys.executable, "-c", prelude + textwrap.dedent(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_sleep_that_is_skipped_is_the_one_before_an_execution():
    assert run("import inspect; print('time.sleep(0.15)' in inspect.getsource(stepfunctions._run_execution))") == "True"


def test_a_functions_keys_cannot_be_worked_out_from_its_names():
    script = """
        app.AUTH = True
        function = {"FunctionArn": "arn:aws:lambda:us-east-1:000000000000:function:a", "Role": "role/a"}
        print(lambda_svc._provided_worker_env(function, ".", 1)["AWS_SECRET_ACCESS_KEY"])
    """
    assert run(script) != run(script)


def test_only_executions_that_ended_a_while_ago_are_pruned():
    script = """
        stops = {"running": None, "just ended": stepfunctions.now_iso(), "old": "2020-01-01T00:00:00Z"}
        for name, stopped in stops.items():
            status = "SUCCEEDED" if stopped else "RUNNING"
            stepfunctions._executions[name] = {"stopDate": stopped, "status": status, "events": ["started"]}
        eventbridge._events_log_list().append("event")
        prune(datetime.now(UTC))
        histories = {name: each["events"] for name, each in stepfunctions._executions.items()}
        print(histories, eventbridge._events_log_list())
    """
    assert run(script) == "{'running': ['started'], 'just ended': []} []"


def test_idle_instances_are_retired_and_a_functions_first_is_kept_longest():
    script = """
        from backroom.local.stack import template
        function, code = {"FunctionArn": "arn:aws:lambda:us-east-1:000000000000:function:a"}, template._code_package()
        first, busy, further = (lambda_runtime.acquire_worker("a", function, code)[0] for _ in range(3))
        for worker in (first, further):
            lambda_svc.release_worker(worker)
        (pool,) = lambda_runtime._workers.values()
        for seconds in (1, 60, 600):
            retire_idle_instances(time.time() + seconds)
            print(*(int(worker in pool) for worker in (first, busy, further)), sep="", end=" ")
    """
    assert run(script) == "111 110 010"


def test_an_expression_that_was_parsed_before_is_evaluated_with_the_new_input():
    script = """
        for turn in (1, 2):
            print(stepfunctions._evaluate_jsonata("$merge([$states.input, {'next': $t + 1}])", {turn * "a": 0},
                                                  {"variables": {"t": turn}}))
        print(Jsonata.get_parser().parse.cache_info().hits)
    """
    assert run(script).splitlines() == ["{'a': 0, 'next': 2}", "{'aa': 0, 'next': 3}", "1"]
