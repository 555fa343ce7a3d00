// Talking to the app's server.

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

// Sends the key, so every request goes through this. Gives the response, or throws an error whose
// message is fit to show.
export async function ask(address, options) {
  const Authorization = `Bearer ${localStorage.getItem("key")}`;
  let response;
  try {
    response = await fetch(address, { ...options, headers: { ...options?.headers, Authorization } });
  } catch {
    response = null;
  }
  const isGone = !response || response.status === 403;
  document.getElementById("offline")?.toggleAttribute("hidden", !isGone);
  if (isGone) throw new Error("crunchbench is not running.");
  if (response.ok) return response;
  const said = await response.json().catch(() => ({}));
  throw new Error(said.problem ?? `That did not work (${response.statusText}).`);
}

// Text from the server or the user goes into the page only as text, through this.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
