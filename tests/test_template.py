"""What the template, the state machine and the code must agree on."""

import json
import re

from backroom.backbone import limits
from backroom.backbone.errors import Failure, Outage
from backroom.backbone.jobs import rules
from backroom.local import project
from backroom.local.stack import template

SOURCE = template.load()
FUNCTIONS = template.functions(SOURCE)
ATTEMPT = json.loads((project.ROOT / "statemachines/job.asl.json").read_text())["States"]["Attempt"]


def test_a_deadline_ends_before_its_function_before_its_task_before_the_sweep_steps_in():
    for worker in ("Converter", "Renderer"):
        timeout = FUNCTIONS[worker]["Timeout"]
        assert limits.ENGINE_SECONDS + limits.FETCH_SECONDS < timeout < ATTEMPT["TimeoutSeconds"] < rules.STALL_SECONDS


def test_the_machine_names_the_errors_as_the_code_does():
    named = {name for rule in ATTEMPT["Retry"] + ATTEMPT["Catch"] for name in rule["ErrorEquals"] if "." not in name}
    assert named | {"EngineFailed"} == {each.__name__ for each in (*Failure.__subclasses__(), Outage)}


def test_each_queue_hides_a_message_for_six_timeouts_and_has_dead_letters():
    consumers = [(f, f["Events"]["Queue"]["Properties"]) for f in FUNCTIONS.values() if "Queue" in f.get("Events", {})]
    assert len(consumers) == 4
    for function, event in consumers:
        queue = SOURCE["Resources"][event["Queue"]["Fn::GetAtt"][0]]["Properties"]
        assert queue["VisibilityTimeout"] >= 6 * function.get("Timeout", SOURCE["Globals"]["Function"]["Timeout"])
        assert "deadLetterTargetArn" in queue["RedrivePolicy"]


def test_the_layer_is_built_from_the_versions_that_are_tested():
    def pins(name):
        return set(re.findall(r"^\S+==\S+", (project.ROOT / name).read_text(), re.MULTILINE))

    assert set() < pins("layers/backbone/requirements.txt") <= pins("requirements.lock")
