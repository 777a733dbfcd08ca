const NUMBER = new Intl.NumberFormat("en-US");
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

const whole = (number) => (number === null ? "" : NUMBER.format(number));

const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

function duration(seconds) {
  if (seconds === null) return "";
  if (seconds < 59.95) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  const text =
    minutes < 60 ? `${minutes} min ${Math.round(seconds) % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return text.replace(/ 0 \w+$/, "");
}

const roundDuration = (seconds) => (seconds < 60 ? `${+seconds.toFixed(3)} s` : duration(seconds));

const ROUND_SECONDS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600,
];

/** The seconds between the ticks of an axis that has room for `count`. */
const tickSeconds = (seconds, count) =>
  ROUND_SECONDS.find((step) => seconds / step <= count) ?? 43200 * Math.ceil(seconds / 43200 / count);

const shortTime = (time) => `${DAY.format(new Date(time))} ${new Date(time).toISOString().slice(11, 16)}`;

const fullTime = (time) => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const JOB_OUTCOMES = {
  success: "Succeeded",
  warn: "Warnings",
  error: "Failed",
  unfinished: "Unfinished",
  incomplete: "Incomplete",
  running: "Running",
};
const SEVERITY = { error: 4, unfinished: 4, incomplete: 4, running: 2, warn: 3, skipped: 2, idle: 1, success: 0 };
