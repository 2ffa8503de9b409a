// Importing and exporting pricing files.

import { download, finish, post, upload } from "./api.js";
import { count, fill, h, moment, number, title, when, words } from "./dom.js";
import { check, files, form, given, select, text, time } from "./forms.js";
import { badge, button, card, empty, heading, paged, table } from "./parts.js";
import { TRACKS, ZONE, warnings } from "./prices.js";

const COUNTS = ["created", "updated", "deleted", "unchanged", "stale", "bad"];
const DROPS = {
  "Largest drops": (drop) => drop.sku,
  By: (drop) => `${drop.percent}%`,
  Price: (drop) => `${drop.before} → ${drop.after} ${drop.currency}`,
  Track: (drop) => words(drop.track),
  From: (drop) => (drop.at ? moment(drop.at) : "now"),
};
const auto = (...choices) => [["", "As the file shows"], ...choices];

const mapping = (typed) => Object.fromEntries((typed ?? "").split("\n").filter((line) => line.trim()).map((line) => {
  const [, name, field] = line.match(/^(.*)=(.*)$/) ?? [];
  if (!name) throw new Error(`under Columns, write “${line.trim()} = its field”, or “${line.trim()} =” to ignore it`);
  return [name.trim(), field.trim() || null];
}));

// What to do about a bad row, by its error's code.
const ADVICE = {
  ambiguous_number: "choose a “Decimal mark”",
  ambiguous_date: "choose an order under “Dates”",
  large_change: "if that is meant, tick “Take prices that move more than tenfold”",
  missing_currency: "give one under “Currency”",
};

export default async function feeds() {
  const outcome = h(".stack", { "aria-live": "polite" }), history = h("div", await recent());
  const send = (dry_run) => async ({ file, currency, columns, ...options }) => {
    fill(outcome);
    // A check goes through the whole file, so that it can give every bad row back.
    const request = { ...given(options), columns: mapping(columns), defaults: given({ currency }), user_time_zone: ZONE, source: await upload(file), metadata: { file: file.name }, dry_run, skip_bad_rows: dry_run || options.skip_bad_rows };
    try {
      fill(outcome, report(await finish("pricing/changes", post("pricing/changes", request))));
    } catch (error) {
      if (error.code !== "invalid_rows") throw error;
      fill(outcome, h("p.notice.bad", "Nothing was imported. Check the file to get all its bad rows."), faults(error.errors));
    } finally {
      fill(history, await recent());
    }
  };
  const importing = [
    files("file", "File", { required: true, help: "CSV, gzipped CSV or XLSX, holding one list." }),
    select("list", "It holds", auto("skus", "coupons", "relations", "blocks", "activities", "taxes", "freights")),
    select("decimal", "Decimal mark", auto([".", "Point: 4.20"], [",", "Comma: 4,20"])),
    select("date_order", "Dates", auto(["dmy", "Day first"], ["mdy", "Month first"], ["ymd", "Year first"])),
    text("currency", "Currency", { help: "Such as EUR, for rows that name none." }),
    text("encoding", "Encoding", { help: "Such as cp1252, when the file does not tell." }),
    text("columns", "Columns", { lines: 2, placeholder: "Minimum spend = min_spend", help: "One on each line. With nothing after the = a column is ignored." }),
    check("confirm_large_changes", "Take prices that move more than tenfold, or to zero"),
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

function faults(errors) {
  const place = ({ path }) => path.match(/^rows\[(\d+)](?:\.(.*))?$/s) ?? [];
  const columns = {
    Row: (error) => place(error)[1] ?? "–",
    Column: (error) => place(error)[2] ?? "–",
    Problem: ({ code, detail }) => [detail, ADVICE[code]].filter(Boolean).join("; "),
  };
  return table(columns, errors);
}

function report({ dry_run, bad_rows, report: found }) {
  const difference = ({ fields }) => Object.entries(fields).map(([name, [old, changed]]) => h("div", `${words(name)}: ${old ?? "–"} → ${changed ?? "–"}`));
  return [
    h("h3", dry_run ? `As ${found.list}, this file would give` : `Imported as ${found.list}`),
    h("dl.figures", COUNTS.map((name) => h("div", h("dt", title(name)), h("dd", number(found[name]))))),
    dry_run && h("p", `${count(found.skus_changed, "SKU")} would change price.`, found.skus_not_compared > 0 && ` ${number(found.skus_not_compared)} more were not compared.`),
    found.largest_drops?.length > 0 && table(DROPS, found.largest_drops),
    h("p.muted", `Times without an offset are in ${found.time_zone}.`),
    warnings(found.warnings),
    found.ignored_columns.length > 0 && h("p.notice.warn", `Ignored columns: ${found.ignored_columns.join(", ")}`),
    found.assumed_currency ? h("p.notice.warn", `New records without a currency are in ${found.assumed_currency}.`) : found.currencies.length > 0 && h("p.muted", `New records are in ${found.currencies.join(", ")}.`),
    bad_rows && [faults(found.row_errors), h("div", button("Download the bad rows", () => download(bad_rows)))],
    found.examples?.length > 0 && table({ Record: (each) => (["relations", "blocks", "freights"].includes(each.list) ? JSON.parse(each.key).filter(Boolean).join(" ") : each.key), Effect: (each) => badge(each.effect), Fields: difference }, found.examples),
  ];
}

function recent() {
  const columns = {
    Accepted: (change) => when(change.created_at),
    Kind: ({ kind, metadata, dry_run }) => String(metadata.file ?? kind) + (dry_run ? " (a check)" : ""),
    Status: (change) => badge(change.status),
    Outcome: ({ error, skus, report, dry_run }) =>
      error?.detail ?? [report?.bad && count(report.bad, "bad row"), report?.warnings?.length && count(report.warnings.length, "warning"), dry_run ? "nothing applied" : `${count(skus, "SKU")} calculated`].filter(Boolean).join(", "),
  };
  return paged(["pricing/changes"], { limit: 8 }, (changes) => table(columns, changes), empty("No changes yet", "Imports and edits are listed here."));
}
