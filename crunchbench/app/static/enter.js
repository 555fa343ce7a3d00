// Loads a page, its images or a file with the app's key, which the browser can't send by itself.
// guard.py says why.
{
  const address = new URL(location);
  // A saved address may hold the key of an earlier start.
  const keys = new Set([address.searchParams.get("key") ?? localStorage.getItem("key"), localStorage.getItem("key")]);
  if (address.searchParams.has("key")) address.searchParams.delete("key");

  const blobOf = async (source) => {
    const { ask } = await import("./server.js");
    return URL.createObjectURL(await (await ask(source)).blob());
  };

  // The server answers an image's own request with nothing.
  const blobs = new FinalizationRegistry((blob) => URL.revokeObjectURL(blob));
  const loadImage = async ({ target }) => {
    if (!(target instanceof HTMLImageElement) || !target.src.startsWith(`${location.origin}/`)) return;
    target.dataset.source = target.getAttribute("src");
    try {
      target.src = await blobOf(target.src);
      blobs.register(target, target.src);
    } catch (error) {
      target.alt = error.message;
    }
  };
  addEventListener("error", loadImage, true);

  const file = address.pathname.match(/[^/]+\.\w+$/)?.[0];
  if (file) {
    // A download's link was opened in a tab of its own.
    document.write('<meta name="color-scheme" content="light dark"><p>Making it…</p>');
    blobOf(address)
      .then((href) => Object.assign(document.createElement("a"), { href, download: file }).click())
      .then(() => "It is in your downloads.", (error) => error.message)
      .then((words) => (document.querySelector("p").textContent = words));
  } else {
    // Synchronous, so that the page is parsed as part of this load. The browser then restores the
    // scroll position and follows a #fragment as usual, and shows no blank page between two.
    const request = new XMLHttpRequest();
    for (const key of keys) {
      request.open("GET", address, false);
      request.setRequestHeader("Authorization", `Bearer ${encodeURIComponent(key)}`);
      request.setRequestHeader("Accept", "text/html");
      request.send();
      if (request.status === 403) continue;
      localStorage.setItem("key", key);
      break;
    }
    history.replaceState(history.state, "", request.responseURL + address.hash);
    document.write(request.responseText);
  }
}
