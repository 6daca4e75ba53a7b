// Added to each page by `specsmith docs --serve`: reloads it once there is a newer build.
{
  const shown = document.currentScript?.dataset.edition;
  setInterval(async () => {
    // A stopped server is no error: the page catches up when it is back.
    const latest = await fetch("/.edition").then((reply) => reply.text(), () => shown);
    if (latest !== shown) location.reload();
  }, 500);
}
