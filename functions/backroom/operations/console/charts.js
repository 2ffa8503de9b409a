// Charts, in plain elements so that they fit any width. Each also says its figures in words.

import { h, number, sum } from "./dom.js";

const percent = (share) => `${100 * share}%`;

/** `points` are {label, good, bad}, and `names` says what those two are. */
export function columns(points, names, [first, last] = [points[0].label, points.at(-1).label]) {
  const most = Math.max(1, ...points.map((point) => point.good + point.bad));
  const said = (good, bad) => `${number(good)} ${names[0]}, ${number(bad)} ${names[1]}`;
  const total = said(sum(points, (point) => point.good), sum(points, (point) => point.bad));
  const column = ({ label, good, bad }) =>
    h("div", { title: `${label}: ${said(good, bad)}` }, [["bad", bad], ["good", good]].map(([tone, value]) => value > 0 && h(`i.${tone}`, { style: { height: percent(value / most) } })));
  return h(
    "figure",
    h(".columns", { role: "img", "aria-label": `From ${first} to ${last}: ${total}` }, points.map(column)),
    h("figcaption.axis", h("span", first), h("span", total), h("span", last)),
  );
}

/** `rows` are {label, share, figure, tone}. */
export const bars = (rows) =>
  h("ul.bars", rows.map(({ label, share, figure, tone = "good" }) =>
    h("li", h("span", label), h(".track", h(`i.${tone}`, { style: { width: percent(Math.min(1, share)) } })), h("span.figure", figure)),
  ));

/** A step for each of `values`, all as wide, between `low` and `high`. Each is a radio button of the group `name`. */
export function steps(name, label, values, [low, high], choose) {
  const level = (value) => (high > low ? 0.15 + (0.6 * (value - low)) / (high - low) : 0.5);
  const step = ({ value, shown, about, isNow, isChosen }, at) =>
    h(
      `label${isNow ? ".now" : ""}`,
      h("input", { type: "radio", name, checked: isChosen, "aria-label": `${shown}, ${about}`, onchange: () => choose(at) }),
      h("i", { style: { height: percent(level(value)) } }, (at === 0 || values[at - 1].value !== value) && h("b", shown)),
    );
  return h("fieldset.steps", h("legend", label), h("div", values.map(step)));
}
