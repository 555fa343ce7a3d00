// Keeps the running tasks current. Progress is not in the database, so no other refresh covers it.

import { fill } from "./parts.js";
import { pause } from "./server.js";

const EVERY_S = 10;

const place = document.querySelector("#running [data-part]");
const isInUse = () => !getSelection().isCollapsed && place.contains(getSelection().anchorNode);

document.addEventListener("visibilitychange", () => document.hidden || fill(place));
for (;;) {
  await pause(EVERY_S);
  if (!document.hidden && !isInUse()) await fill(place);
}
