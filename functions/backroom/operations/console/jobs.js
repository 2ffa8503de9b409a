// Jobs, and each one's attempts.

import { download, get, post, remove, session } from "./api.js";
import { duration, every, go, h, href, reload, when } from "./dom.js";
import { confirm, form, select, text } from "./forms.js";
import { back, badge, button, card, code, empty, facts, heading, paged, problem, table, toast } from "./parts.js";

export default ([id], query) => (id ? one(id) : all(query));

async function all({ kind, status }) {
  const kinds = session.me.pipelines.filter((name) => name !== "captcha" && session.may(name));
  const filters = [
    select("kind", "Pipeline", [["", "All"], ...kinds], { value: kind }),
    select("status", "Status", [["", "All"], "pending", "processing", "completed", "failed"], { value: status }),
    text("id", "Or a job's id"),
  ];
  const columns = {
    Job: (job) => h("a", { href: href("jobs", job.id) }, code(job.id)),
    Pipeline: (job) => job.kind,
    Status: (job) => badge(job.status),
    Cause: (job) => (job.error ? code(job.error.code) : "–"),
    Attempts: (job) => job.attempts.length,
    Accepted: (job) => when(job.created_at),
  };
  const nothing = kind || status ? empty("No job matches", "Try a wider filter.") : empty("No jobs yet", "Each conversion, artwork item and pricing file is one.");
  return [
    heading("Jobs", "Newest first."),
    form(filters, { Filter: ({ id, ...chosen }) => go("jobs", id ?? chosen) }, ".inline"),
    card(null, await paged(["jobs"], { kind, status }, (jobs) => table(columns, jobs), nothing)),
  ];
}

export const hasEnded = ({ status }) => ["completed", "failed"].includes(status);

/** Reloads the screen once this work has another status. */
export function follow(element, collection, work) {
  if (hasEnded(work)) return element;
  return every(1, element, async () => (await get(collection, work.id)).status !== work.status && element.isConnected && reload());
}

async function one(id) {
  const job = await get("jobs", id);
  const files = job.result?.files ?? job.result?.images?.map((image) => image.file).filter(Boolean) ?? [];
  const retry = () => post(["jobs", id, "retry"]).then(() => [toast("The job runs again"), reload()]);
  const erase = () =>
    confirm("Delete this job?", "Its request, its results and the uploads that nothing else uses are erased for good.", "Delete", () => remove("jobs", id).then(() => go("jobs")));
  const attempts = {
    Started: (attempt) => when(attempt.started_at),
    Engine: (attempt) => attempt.engine,
    Outcome: (attempt) => badge(attempt.outcome),
    Took: (attempt) => duration(attempt.ms),
    Cause: ({ error }) => (error ? [error.detail, " ", code(error.code)] : "–"),
  };
  const metadata = Object.keys(job.metadata).length ? code(JSON.stringify(job.metadata)) : null;
  return [
    back("Jobs", "jobs"),
    follow(heading(`A ${job.kind} job`, code(id), job.status === "failed" && button("Retry", retry, ".primary"), button("Delete", erase)), "jobs", job),
    job.error && problem(job.error),
    card(null, facts({ Status: badge(job.status), Priority: job.priority, Accepted: when(job.created_at), Ended: when(job.ended_at), Metadata: metadata })),
    card("Attempts", job.attempts.length ? table(attempts, job.attempts) : h("p.muted", "It is waiting for a free worker.")),
    files.length > 0 && card("Results", h(".row", files.map((file) => button(file.name, () => download(file), ".small")))),
  ];
}
