// A SKU's timeline for each track, and why it costs what it does at any point.

import { get, session } from "./api.js";
import { steps } from "./charts.js";
import { fill, go, h, href, moment, title, words } from "./dom.js";
import { form, text } from "./forms.js";
import { card, code, empty, facts, heading, problem, table } from "./parts.js";

export const TRACKS = ["normal", "member", "first_order", "new_user"];
export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const warnings = (found = []) => found.map(({ detail }) => h("p.notice.warn", detail.replace(/^./, (first) => first.toUpperCase())));

const start = (price) => (price.starts_at ? Date.parse(price.starts_at) : -Infinity);

export function period({ starts_at, ends_at }) {
  if (starts_at && ends_at) return `${moment(starts_at)} to ${moment(ends_at)}`;
  return starts_at ? `from ${moment(starts_at)}` : ends_at ? `until ${moment(ends_at)}` : "always";
}

/** `lost` are {coupon, reason}. */
export const explanation = (price, lost) => [
  h("p.total", price.total, " ", h("small", price.currency)),
  h("p", code(price.formula)),
  table({ Step: (step) => words(step.kind), Record: (step) => step.id, Amount: (step) => h("span.figure", step.amount) }, price.steps),
  lost.length > 0 && [h("h3", "Coupons that lost"), h("ul.reasons", lost.map((each) => h("li", h("strong", each.coupon), ": ", each.reason)))],
];

export default async function prices(_, { sku, region }) {
  const fields = [text("sku", "SKU", { required: true, value: sku }), text("region", "Region, for freight", { value: region })];
  const top = [heading("Prices", "What a SKU costs at any time, for whom, and why."), form(fields, { "Look up": (asked) => go("prices", asked) }, ".inline")];
  if (!sku) return [top, card(null, await suggestions())];
  try {
    const timelines = await Promise.all(TRACKS.map((track) => get("prices", sku, "timeline", { track, region })));
    return [top, timeline(sku, timelines.map((each) => each.intervals))];
  } catch (error) {
    return [top, problem(error)];
  }
}

async function suggestions() {
  const some = session.may("pricing") ? (await get("pricing/skus", { limit: 8 })).items : null;
  if (some?.length === 0) return empty("No SKUs yet", ["Start by ", h("a", { href: href("feeds") }, "importing a file"), "."]);
  return empty("Look up a SKU", "Give its exact id.", h(".row.centre", some?.map(({ id }) => h("a", { href: href("prices", { sku: id }) }, id))));
}

function timeline(sku, tracks) {
  // Every track is cut at every track's boundaries, so that the charts line up.
  const cuts = [...new Set(tracks.flat().map(start))].sort((a, b) => a - b || 0), totals = tracks.flat().map((price) => Number(price.total));
  const now = cuts.findLastIndex((cut) => cut <= Date.now()), detail = h(".stack", { "aria-live": "polite" });
  const at = (track, cut) => tracks[track].findLast((price) => start(price) <= cuts[cut]) ?? tracks[track][0];
  let turn = 0;
  async function choose(track, cut) {
    const price = at(track, cut), mine = ++turn;
    const time = cut === now ? null : new Date(Number.isFinite(cuts[cut]) ? cuts[cut] : cuts[1] - 1000).toISOString();
    const draw = (lost) => fill(
      detail,
      h("p.muted", `${title(TRACKS[track])}, ${period(price)}`),
      explanation(price, lost),
      facts({
        "Without freight": price.goods === price.total ? null : price.goods,
        Reduction: price.reduction_percent === null ? null : `${price.reduction_percent}%, was ${price.prior_price}`,
        "Lowest price before this one": price.reduction_percent === null ? price.prior_price : null,
        [`Each, for ${price.stock_up_quantity}`]: price.stock_up,
        "With a top-up": price.top_up,
      }),
    );
    draw([]);
    const coupons = await get("prices", sku, "coupons", { at: time, track: TRACKS[track] }).catch(() => ({ items: [] }));
    if (mine === turn) draw(coupons.items.map((each) => each.rejection).filter(Boolean));
  }
  const chart = (name, track) => {
    const values = cuts.map((_, cut) => {
      const price = at(track, cut);
      return { value: Number(price.total), shown: price.total, about: period(price), isNow: cut === now, isChosen: !track && cut === now };
    });
    return steps("point", title(name), values, [Math.min(...totals), Math.max(...totals)], (cut) => choose(track, cut));
  };
  const day = (cut) => new Date(cut).toLocaleDateString(undefined, { month: "short", day: "numeric", year: "numeric" });
  const clock = (cut) => new Date(cut).toLocaleTimeString(undefined, { timeStyle: "short" });
  const axis = h(".dates", { "aria-hidden": "true" }, cuts.map((cut, index) => h("span", Number.isFinite(cut) && [day(cut), h("br"), clock(cut)], index === now && h("b", "Now"))));
  choose(0, Math.max(0, now));
  return h(
    ".split.flipped",
    card(sku, h("p.muted", "Each step is one interval, whatever its length. Choose one for its formula."), h(".timeline", h("div", TRACKS.map(chart), axis))),
    card("Why", detail),
  );
}
