// Starts the page, and keeps asking the server for news while it is on show.

import { sayWhatWasDone } from "./forms.js";
import { announce, appeared, refresh, show } from "./parts.js";
import { showOptionsThatApply } from "./selection.js";
import { ask, pause } from "./server.js";

const PULSE_S = 3;
const BUSY_PULSE_S = 0.5;
// On a large farm tasks end all the time. Keeping up may then take a tenth of the time at most.
const REST_PER_WORK = 10;

function useColours(name) {
  localStorage.setItem("colours", name);
  document.documentElement.dataset.colours = name;
}

async function keepCurrent() {
  const live = [...document.querySelectorAll("[data-live]")];
  const address = `/pulse?${new URLSearchParams(live.map((place) => ["live", place.dataset.live]))}`;
  let mark = document.body.dataset.mark;
  let restUntil = 0;
  for (let busy = true; ; await pause(busy ? BUSY_PULSE_S : PULSE_S)) {
    if (document.hidden) continue;
    const news = await ask(address).then((response) => response.json(), () => null);
    busy = news?.busy;
    if (!news) continue;
    for (const place of live) {
      if (!place.querySelector("form[data-touched]")) show(place, news.live[place.dataset.live]);
    }
    const isCurrent = news.mark === mark && !document.querySelector("[data-out-of-date]");
    if (isCurrent || performance.now() < restUntil || document.body.dataset.base) continue;
    mark = news.mark;
    const began = performance.now();
    restUntil = Infinity;
    refresh().then(() => {
      restUntil = performance.now() + (busy ? 0 : REST_PER_WORK * (performance.now() - began));
      document.dispatchEvent(new Event("news"));
    });
  }
}

appeared.addEventListener("part", async ({ detail: place }) => {
  showOptionsThatApply(place);
  const history = place.querySelector(".history:not([data-drawn])");
  if (!history) return;
  history.dataset.drawn = "";
  (await import("./history.js")).draw(history);
});

useColours(localStorage.getItem("colours") ?? "");
const colours = document.getElementById("colours");
if (colours) {
  colours.value = localStorage.getItem("colours");
  colours.addEventListener("change", () => useColours(colours.value));
}
sayWhatWasDone();
announce(document.body);
document.body.dataset.ready = "";
keepCurrent();
