// Editing the records that prices are made of, and seeing a change's effect before it is saved.

import { finish, get, post, remove, within } from "./api.js";
import { fill, go, h, href, reload, words } from "./dom.js";
import { check, confirm, form, given, select, text, time, values } from "./forms.js";
import { button, card, dialog, empty, heading, paged, table, tabs, toast } from "./parts.js";
import { TRACKS, ZONE, explanation, period, warnings } from "./prices.js";

const SCOPES = ["sku", "listing", "shop", "url"];
const amount = (name, label, help) => (record) => text(name, label, { value: record[name], inputmode: "decimal", help });
const whole = (name, label) => (record) => text(name, label, { value: record[name], type: "number", min: 1 });
const plain = (name, label, options) => (record) => text(name, label, { value: record[name], ...options });
const flag = (name, label) => (record) => check(name, label, { value: record[name] });
const among = (name, label, choices) => (record) => select(name, label, choices, { value: record[name] });
const moment = (name, label, help) => (record) => time(name, label, { value: record[name], help });
const zone = `In ${ZONE} time.`;
const timing = [moment("starts_at", "Starts", zone), moment("ends_at", "Ends"), moment("preheat_at", "Announced from"), among("track", "Track", TRACKS)];
const required = { required: true };
const layer = (record, { layers }) => select("layer", "Layer", [...new Set([record.layer ?? "shop_coupon", ...layers])], { value: record.layer });
const named = (record) => [h("strong", record.id), record.title && h("small", " ", record.title)];
const priced = (sku) => h("a", { href: href("prices", { sku }) }, sku);
const scoped = (scopes) => ({
  key: ["coupon", "scope", "target"],
  search: ["coupon", "target"],
  fields: [plain("coupon", "Coupon", required), among("scope", "Scope", scopes), plain("target", "Target")],
  columns: { Coupon: (record) => h("strong", record.coupon), Scope: (record) => record.scope ?? "everywhere", Target: (record) => record.target ?? "–" },
});

const LISTS = {
  coupons: {
    one: "coupon",
    about: "Money off. It counts for the SKUs that a relation gives it.",
    key: ["id"],
    search: ["id"],
    fields: [
      plain("id", "Id", required), plain("title", "Title"), layer, plain("currency", "Currency", { help: "It counts only for SKUs in this. A percentage alone needs none, and then counts in all." }),
      amount("amount", "Amount off"), amount("percent", "Or percent off"), amount("min_spend", "Least spend"), whole("min_quantity", "Least quantity"),
      amount("cap", "Worth at most"), plain("group", "Group"), ...timing, flag("repeat", "Once for each least spend"), flag("subsidy", "Subsidy"),
    ],
    columns: {
      Coupon: named,
      Worth: (coupon) => `${coupon.percent ? `${coupon.percent}%` : `${coupon.amount} ${coupon.currency}`} off${Number(coupon.min_spend) ? ` from ${coupon.min_spend}` : ""}`,
      Layer: (coupon) => words(coupon.layer),
      Track: (coupon) => words(coupon.track ?? "normal"),
      Live: period,
    },
  },
  relations: { one: "relation", about: "Gives a coupon to a SKU, a listing, a shop or a URL.", ...scoped(SCOPES) },
  blocks: { one: "block", about: "Keeps a coupon from some SKUs, or from all.", ...scoped([["", "everywhere"], ...SCOPES]) },
  activities: {
    one: "activity",
    about: "A sale price for one SKU.",
    key: ["id"],
    search: ["sku", "id"],
    fields: [
      plain("id", "Id", required), plain("title", "Title"), plain("sku", "SKU", required), amount("price", "Price"),
      amount("deposit", "Deposit"), amount("deposit_worth", "The deposit counts as"), ...timing, flag("subsidy", "Subsidy"),
    ],
    columns: { Activity: named, SKU: (activity) => priced(activity.sku), Price: (activity) => activity.price, Track: (activity) => words(activity.track ?? "normal"), Live: period },
  },
  skus: {
    one: "SKU",
    about: "What is sold, at its list price.",
    key: ["id"],
    search: ["id", "shop"],
    fields: [
      plain("id", "Id", required), plain("title", "Title"), amount("price", "Price"), plain("currency", "Currency"),
      (sku, { marketplaces }) => select("marketplace", "Marketplace", marketplaces, { value: sku.marketplace ?? "generic" }),
      plain("shop", "Shop"), plain("listing", "Listing"), plain("url", "URL"), whole("purchase_limit", "Purchase limit"),
    ],
    columns: { SKU: (sku) => priced(sku.id), Title: (sku) => sku.title ?? "–", Price: (sku) => `${sku.price} ${sku.currency}`, Shop: (sku) => sku.shop ?? "–" },
  },
};

const label = (name) => name.replace("sku", "SKU").replace(/^./, (first) => first.toUpperCase());
const keyOf = (name, record) => given(Object.fromEntries(LISTS[name].key.map((field) => [field, record[field]])));
const settle = (accepted, said) => finish("pricing/changes", accepted).then(async ({ report }) => {
  await reload();
  if (report?.warnings?.length) dialog("Saved, with warnings", (close) => h(".stack", warnings(report.warnings), h("div", button("Close", close))));
  else toast(report?.assumed_currency ? `Saved in ${report.assumed_currency}, the default currency` : said);
});
const ERASED_ALONG = { coupons: " with its relations and blocks", skus: " with its activities, tax, relations, blocks and price history" };

export default async function records([name = "coupons"], query) {
  if (!Object.hasOwn(LISTS, name)) return null;
  const { one, about, key, search, columns } = LISTS[name];
  const actions = (record) => {
    const which = Object.values(keyOf(name, record)).join(" ");
    const erase = () => confirm(`Delete this ${one}?`, `${which} is erased${ERASED_ALONG[name] ?? ""}, and its SKUs are repriced.`, "Delete", () => settle(remove("pricing", name, keyOf(name, record)), "Deleted"));
    return h(".row", key.length === 1 && button("Edit", () => edit(name, record), ".small", which), button("Delete", erase, ".small", which));
  };
  const nothing = Object.keys(query).length ? empty("None matches", "A search is for the exact value.") : empty(`No ${name.replace("sku", "SKU")} yet`, about);
  return [
    heading("Records", about, button(`New ${one}`, () => edit(name), ".primary")),
    tabs("Lists", name, Object.keys(LISTS).map((each) => [each, label(each), href("records", each)])),
    form(search.map((field) => text(field, label(field), { value: query[field] })), { "Find.plain": (found) => go("records", name, found) }, ".inline"),
    card(null, await paged(["pricing", name], query, (found) => table({ ...columns, Actions: actions }, found), nothing)),
  ];
}

async function edit(name, stored) {
  const { one, key, fields } = LISTS[name], { items } = await get("pricing/marketplaces");
  const choices = { marketplaces: items.map((each) => each.id), layers: items.flatMap((each) => each.layers.map((own) => own.name)) };
  const own = h(".fields", fields.map((field) => field(stored ?? {}, choices))), before = values(own);
  if (stored) own.querySelector("input").readOnly = true;
  const relation = h(".fields", name === "coupons" && !stored && [select("scope", "Applies to the", SCOPES), text("target", "With the id", { help: "More can be added under Relations." })]);
  const trial = h(".fields", text("sku", "On the SKU", { value: name === "skus" ? stored?.id : stored?.sku }), time("at", "At", { help: "Now, or else when it starts." }), select("track", "For the track", TRACKS));
  const effect = h(".wide", { "aria-live": "polite" });
  function changes() {
    // Of a stored record only what was changed is sent, so that nobody else's edit is undone.
    const all = Object.entries(values(own)).filter(([field, value]) => !stored || key.includes(field) || value !== before[field]);
    const record = Object.fromEntries(all.filter(([field, value]) => value !== null || !["currency", ...key].includes(field)));
    const { scope, target } = values(relation);
    return { [name]: [record], ...(target && { relations: [{ coupon: record.id, scope, target }] }) };
  }
  async function Simulate() {
    const record = values(own), related = { ...record, ...values(relation) }, asked = values(trial);
    asked.sku ??= name === "skus" ? record.id : (record.sku ?? (related.scope === "sku" ? related.target : null));
    asked.at ??= Date.parse(record.starts_at) > Date.now() ? record.starts_at : null;
    fill(effect);
    if (!asked.sku) throw new Error("name the SKU to simulate on");
    const [old, changed] = await Promise.all([post("pricing/simulate", asked).catch(() => null), post("pricing/simulate", { ...asked, changes: changes() }).catch(within(`changes.${name}[0]`)).catch(within("changes.relations[0]"))]);
    const said = old?.total === changed.total ? "The price stays" : old ? `From ${old.total} to` : "It would cost";
    fill(effect, h(".card.stack", h("p.muted", `${asked.sku}, ${period(changed)}. ${said}`), warnings(changed.warnings), explanation(changed, changed.rejected))).scrollIntoView({ block: "nearest" });
  }
  dialog(`${stored ? "Edit" : "New"} ${one}`, (close) => {
    async function Save() {
      const taken = !stored && key.length === 1 && (await get("pricing", name, keyOf(name, values(own)))).items.length;
      if (taken) throw new Error(`there is already a ${one} with this id; edit that one`);
      await settle(post("pricing/changes", { ...changes(), user_time_zone: ZONE }), "Saved, and its SKUs are repriced").catch(within(`${name}[0]`)).catch(within("relations[0]"));
      close();
    }
    return form([own, relation, h("h3.wide", "Try it before you save"), trial, effect], { Save, Simulate });
  });
}
