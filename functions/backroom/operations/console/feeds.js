// Importing and exporting pricing files.

import { download, finish, post, upload } from "./api.js";
import { count, fill, h, number, title, when, words } from "./dom.js";
import { check, files, form, given, select, text, time } from "./forms.js";
import { badge, button, card, empty, heading, paged, table } from "./parts.js";
import { TRACKS } from "./prices.js";

const COUNTS = ["created", "updated", "deleted", "unchanged", "stale", "bad"];
const auto = (...choices) => [["", "As the file shows"], ...choices];

export default async function feeds() {
  const outcome = h(".stack", { "aria-live": "polite" }), history = h("div", await recent());
  const send = (dry_run) => async ({ file, ...options }) => {
    fill(outcome);
    // A check goes through the whole file, so that it can give every bad row back.
    const request = { ...given(options), source: await upload(file), metadata: { file: file.name }, dry_run, skip_bad_rows: dry_run || options.skip_bad_rows };
    try {
      fill(outcome, report(await finish("pricing/changes", post("pricing/changes", request))));
    } catch (error) {
      if (error.code !== "invalid_rows") throw error;
      fill(outcome, h("p.notice.bad", "Nothing was imported. Check the file to get all its bad rows."), faults(error.message.replace(/\. Nothing was applied$/, "").split(/; (?=row |and \d)/)));
    } finally {
      fill(history, await recent());
    }
  };
  const importing = [
    files("file", "File", { required: true, help: "CSV, gzipped CSV or XLSX, holding one list." }),
    select("list", "It holds", auto("skus", "coupons", "relations", "blocks", "activities", "taxes", "freights")),
    select("decimal", "Decimal mark", auto([".", "Point: 4.20"], [",", "Comma: 4,20"])),
    select("date_order", "Dates", auto(["dmy", "Day first"], ["mdy", "Month first"], ["ymd", "Year first"])),
    check("skip_bad_rows", "Import the good rows even if some are bad"),
    check("replace", "Delete the records that the file lacks"),
  ];
  const exporting = [time("at", "Prices at", { help: "Now, if left empty." }), select("track", "Track", TRACKS), text("region", "Region, for freight")];
  const Export = async (asked) => download((await finish("jobs", post("pricing/exports", given(asked)))).result.files[0]);
  return [
    heading("Import and export", "A check shows what a file would change, and changes nothing."),
    card("Import", form(importing, { Check: send(true), Import: send(false) }), outcome),
    card("Export", form(exporting, { "Export CSV.plain": Export })),
    card("Recent changes", history),
  ];
}

function faults(sentences) {
  const parts = sentences.map((sentence) => sentence.match(/^row (\d+)(?:, column "(.*?)")?: (.*)$/s)?.slice(1) ?? ["–", "–", sentence]);
  return table({ Row: ([row]) => row, Column: ([, column]) => column ?? "–", Problem: ([, , what]) => what }, parts);
}

function report({ dry_run, bad_rows, report: found }) {
  const difference = ({ fields }) => Object.entries(fields).map(([name, [old, changed]]) => h("div", `${words(name)}: ${old ?? "–"} → ${changed ?? "–"}`));
  return [
    h("h3", dry_run ? `As ${found.list}, this file would give` : `Imported as ${found.list}`),
    h("dl.figures", COUNTS.map((name) => h("div", h("dt", title(name)), h("dd", number(found[name]))))),
    found.ignored_columns.length > 0 && h("p.notice.warn", `Ignored columns: ${found.ignored_columns.join(", ")}`),
    found.assumed_currency && h("p.notice.warn", `New records without a currency are in ${found.assumed_currency}.`),
    bad_rows && [faults(found.errors), h("div", button("Download the bad rows", () => download(bad_rows)))],
    found.examples?.length > 0 && table({ Record: (each) => each.key, Effect: (each) => badge(each.effect), Fields: difference }, found.examples),
  ];
}

function recent() {
  const columns = {
    Accepted: (change) => when(change.created_at),
    Kind: ({ kind, metadata, dry_run }) => String(metadata.file ?? kind) + (dry_run ? " (a check)" : ""),
    Status: (change) => badge(change.status),
    Outcome: ({ error, skus, report, dry_run }) =>
      error?.detail ?? [report?.bad && count(report.bad, "bad row"), dry_run ? "nothing applied" : `${count(skus, "SKU")} calculated`].filter(Boolean).join(", "),
  };
  return paged(["pricing/changes"], { limit: 8 }, (changes) => table(columns, changes), empty("No changes yet", "Imports and edits are listed here."));
}
