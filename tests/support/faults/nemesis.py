"""The faults. Each touches only processes that descend from the stack which the run started."""

import contextlib
import threading
import time
from datetime import UTC, datetime, timedelta

import pg8000.native
import psutil
import redis
from botocore.exceptions import BotoCoreError, ClientError

from backroom.backbone.engines import processes
from backroom.local.stack import template
from backroom.local.terminal import Failed
from support.api import at_once

_TICKS = template.scheduled(template.load())
_QUEUES = ("WebhookQueue", "PricingQueue", "CaptchaQueue")
_JOB_WORKERS = ("converter", "renderer")
# A fault may meet what the last one has not yet got over.
MISSES = (BotoCoreError, ClientError, Failed, OSError, psutil.Error, pg8000.native.Error)


class Nemesis:
    def __init__(self, run, random):
        self.run, self.random = run, random

    @property
    def stack(self):
        return self.run.stack

    def instances(self, *handlers):
        """A function's instance is named after its handler's module, cut to the 15 characters that Linux keeps."""
        names, found = [handler[:15] for handler in handlers], []
        for process in self.stack.child("the fork server").children():
            with contextlib.suppress(psutil.Error):
                found += [process] * (process.name() in names)
        return found

    def sql(self, statement):
        with self.stack.database() as database:
            database.run("SET lock_timeout = '1s'")
            return database.run(statement)

    def tick(self, function, times=1):
        """Not waited for, as it may need a lock that a paused worker holds."""
        # For some minutes after a write, the small profile's ticks all run. An hour later, only those that are due do.
        later = timedelta(hours=self.run.profile == "small")
        event, cloud = {"time": (datetime.now(UTC) + later).isoformat()}, self.stack.cloud

        def fire():
            with contextlib.suppress(*MISSES):
                cloud.invoke(function, event)

        threading.Thread(target=at_once, args=(times, fire), daemon=True).start()

    def tick_all(self, times=1):
        for function in _TICKS:
            self.tick(function, times)

    def kill_workers(self):
        found = self.instances(
            *_JOB_WORKERS, "price_calculator", "captcha_producer", "webhook_sender", "finisher", "api"
        )
        processes.kill(self.random.sample(found, len(found) // 2))

    def kill_engines(self):
        processes.kill([each for each in self._engines() if self.random.random() < 0.5])

    def pause_engines(self):
        with paused(self._engines()):
            time.sleep(self.random.uniform(1, 4))

    def _engines(self):
        return [each for worker in self.instances(*_JOB_WORKERS) for each in processes.descendants(worker.pid)]

    def pause_workers(self):
        """For longer than their lease, which is moved back in time. They wake to find their jobs done by others."""
        with paused(self.instances(*_JOB_WORKERS)):
            held = self.sql(
                """UPDATE jobs SET progressed_at = now() - interval '11 minutes' WHERE id IN
                   (SELECT id FROM jobs WHERE status = 'processing' FOR UPDATE SKIP LOCKED) RETURNING id"""
            )
            self.tick("Sweeper")
            deadline = time.monotonic() + 8
            for (job,) in held:
                self.run.shop.read(f"/v1/jobs/{job}", wait=round(max(0, deadline - time.monotonic()), 1))

    def pause_a_calculation(self):
        """After it has taken its snapshot, and until a later change to the same SKUs has completed."""
        shop, name = self.run.shop, f"slow{len(self.run.history.changes)}"
        blocked = """SELECT client_port FROM pg_stat_activity WHERE wait_event = 'relation'
                     AND EXISTS (SELECT FROM pricing_batches WHERE change_id = :change AND tries > 0)"""
        with self.stack.database() as holder, self.stack.database() as database:
            holder.run("BEGIN; LOCK TABLE pricing_taxes")  # which a calculation reads after its snapshot is taken
            first = shop.change({f"{name}-{number}": 5000 + number for number in range(20)}, {name: 100})
            deadline, ports = time.monotonic() + 10, set()
            while not ports and time.monotonic() < deadline:
                time.sleep(0.2)
                ports = {port for (port,) in database.run(blocked, change=first.rpartition("/")[2])}
            found = self.instances("price_calculator")
            with paused([each for each in found if ports & {line.laddr.port for line in each.net_connections("tcp")}]):
                holder.run("COMMIT")
                shop.call("GET", shop.change(coupons={name: 300}), params={"wait": 8})

    def repeat_invocations(self):
        """As if Lambda had delivered a worker's call twice."""
        cloud = self.stack.cloud
        for job, kind, generation in self.sql("SELECT id, kind, generation FROM jobs WHERE status = 'processing'")[:2]:
            worker = {"conversion": "Converter", "composition": "Renderer"}[kind]
            cloud.invoke(worker, {"job": job, "kind": kind, "generation": generation, "turn": 0})

    def drop_messages(self):
        self._intercept(copies=0)

    def repeat_messages(self):
        self._intercept(copies=3)

    def _intercept(self, copies):
        cloud = self.stack.cloud
        functions, sqs = cloud.client("lambda"), cloud.client("sqs")
        mappings = [each["UUID"] for each in functions.list_event_source_mappings()["EventSourceMappings"]]
        try:
            for mapping in mappings:
                functions.update_event_source_mapping(UUID=mapping, Enabled=False)
            time.sleep(1.5)
            for queue in (cloud.resources[name] for name in _QUEUES):
                for message in sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10).get("Messages", []):
                    sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
                    for _ in range(copies):
                        sqs.send_message(QueueUrl=queue, MessageBody=message["Body"])
        finally:
            for mapping in mappings:
                functions.update_event_source_mapping(UUID=mapping, Enabled=True)

    def repeat_ticks(self):
        self.tick_all(times=3)

    def drop_ticks(self):
        """Until the stack next starts. The run's own ticks, between the faults, come at random."""
        events = self.stack.cloud.client("events")
        for rule in events.list_rules()["Rules"]:
            events.disable_rule(Name=rule["Name"])

    def lose_executions(self):
        cloud = self.stack.cloud
        machines, machine = cloud.client("stepfunctions"), cloud.resources["JobMachine"]
        for execution in machines.list_executions(stateMachineArn=machine, statusFilter="RUNNING")["executions"]:
            with contextlib.suppress(ClientError):
                machines.stop_execution(executionArn=execution["executionArn"])
        self.tick("Sweeper")

    def lose_marks(self):
        cloud = self.stack.cloud
        table, name = cloud.client("dynamodb"), cloud.resources["Marks"]
        for item in table.scan(TableName=name)["Items"][-100:]:
            table.delete_item(TableName=name, Key={"name": item["name"]})
        table.delete_item(TableName=name, Key={"name": {"S": "activity"}})

    def flush_redis(self):
        url = self.stack.cloud.client("secretsmanager").get_secret_value(SecretId="cache")["SecretString"]
        with contextlib.suppress(redis.RedisError), redis.Redis.from_url(url) as client:
            client.flushall()

    def stop_redis(self):
        """It hangs and comes back with what it held, and later it dies."""
        with paused([self.stack.child("Redis")]):
            time.sleep(2)
        time.sleep(1)
        self.stack.child("Redis").kill()

    def restart_postgres(self):
        """By kill -9, while the webhook's receiver is down, so that events are waiting."""
        self.run.webhook.refuse_for(3)
        time.sleep(1.5)
        server = self.stack.child("PostgreSQL")
        processes.kill([server, *server.children()])

    def kill_ministack(self):
        before = self.stack.cloud
        self.stack.child("ministack").kill()
        while self.stack.cloud == before:
            assert self.stack.process.poll() is None, "the launcher has ended"
            time.sleep(0.1)

    def kill_the_stack(self):
        self.run.kill_and_start()


FAULTS = (
    *("kill_workers", "kill_engines", "pause_engines", "pause_workers", "pause_a_calculation", "repeat_invocations"),
    *("drop_messages", "repeat_messages", "repeat_ticks", "drop_ticks", "lose_executions", "lose_marks"),
    *("flush_redis", "stop_redis", "restart_postgres", "kill_ministack", "kill_the_stack"),
)


@contextlib.contextmanager
def paused(victims):
    def each(act):
        for victim in victims:
            with contextlib.suppress(psutil.NoSuchProcess):
                act(victim)

    try:
        each(psutil.Process.suspend)
        yield
    finally:
        each(psutil.Process.resume)
