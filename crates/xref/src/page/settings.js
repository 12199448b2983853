
// What the reader has set up: the theme, and the sizes of the panes. It holds for every page.

const KEY_STEP = 24;

/** A browser may deny a page its storage, and then the settings last until the page is left. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const settings = { shown: {}, shares: {}, ...withStorage((storage) => JSON.parse(storage.getItem("wavelift"))) };

function keepSettings(changed = {}) {
  Object.assign(settings, changed);
  withStorage((storage) => storage.setItem("wavelift", JSON.stringify(settings)));
}

/** A bar that the pointer or the arrow keys move. `grab` gives a function that takes the distance from where it was. */
function splitter(label, isUpright, grab) {
  const bar = element("div", { className: "splitter", role: "separator", tabIndex: 0, ariaLabel: label });
  bar.ariaOrientation = isUpright ? "vertical" : "horizontal";
  const along = (event) => (isUpright ? event.clientX : event.clientY);
  bar.onpointerdown = (down) => {
    const move = grab();
    down.preventDefault();
    bar.setPointerCapture(down.pointerId);
    bar.onpointermove = (event) => move(along(event) - along(down));
  };
  bar.onlostpointercapture = () => {
    bar.onpointermove = null;
    keepSettings();
  };
  bar.onkeydown = (event) => {
    const direction = (isUpright ? { ArrowLeft: -1, ArrowRight: 1 } : { ArrowUp: -1, ArrowDown: 1 })[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();
    grab()(direction * KEY_STEP);
    keepSettings();
  };
  return bar;
}
