// Times in the user's locale and in one named zone: the browser's, unless the user has chosen another.

const STORAGE_KEY = "backroom.zone";
export const DAY_MS = 86_400_000;

export const zone = localStorage.getItem(STORAGE_KEY) ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;

export const zoneChoices = () =>
  [...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((name) => [name, name]);

/** @param {string} name */
export function changeZone(name) {
  localStorage.setItem(STORAGE_KEY, name);
  location.reload();
}

/** @type {(time: string | number | Date, options?: Intl.DateTimeFormatOptions) => string} */
export const formatTime = (time, options = { dateStyle: "medium", timeStyle: "short" }) =>
  new Date(time).toLocaleString(undefined, { timeZone: zone, ...options });

/**
 * A calendar day, such as "2027-11-26", which is in no zone.
 * @type {(day: string, options?: Intl.DateTimeFormatOptions) => string}
 */
export const formatDay = (day, options = { dateStyle: "medium" }) => formatTime(day, { ...options, timeZone: "UTC" });

/**
 * What a clock in the zone shows, as "2027-11-26T09:30".
 * @param {string | number | Date} time
 */
export const toClockTime = (time) =>
  new Date(time).toLocaleString("sv", { timeZone: zone, dateStyle: "short", timeStyle: "short" }).replace(" ", "T");

/**
 * The ISO time at which a clock in the zone first shows this. Null if daylight saving time skips it.
 * @param {string} clockTime
 */
export function fromClockTime(clockTime) {
  const asUtc = Date.parse(`${clockTime}Z`);
  if (Number.isNaN(asUtc)) return null;
  const offsets = [asUtc - DAY_MS, asUtc + DAY_MS].map((near) => Date.parse(`${toClockTime(near)}Z`) - near);
  const time = offsets.map((offset) => asUtc - offset).find((each) => toClockTime(each) === clockTime);
  return time === undefined ? null : new Date(time).toISOString();
}
