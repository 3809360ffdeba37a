// Thumbnails load when they come into view, a few at a time, and never ahead of the sheet's tiles.

const AT_ONCE = 2;
const RETRY = 3000; // milliseconds before a picture that failed is asked for again

const waiting = new Set(); // images that are in view, and do not show their `data-url` yet
let loading = 0;
let held = false;

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) waiting.add(target);
    else waiting.delete(target);
    if (!target.isConnected) observer.unobserve(target);
  }
  next();
}, { scrollMargin: "150px" });

export function showPicture(image, url) {
  if (image.dataset.url === url) return;
  image.dataset.url = url;
  image.removeAttribute("src");
  observer.observe(image);
}

export function holdPictures(hold) {
  held = hold;
  next();
}

function next() {
  for (const image of waiting) {
    if (held || loading >= AT_ONCE) return;
    waiting.delete(image);
    observer.unobserve(image);
    if (image.isConnected) load(image, image.dataset.url);
  }
}

async function load(image, url) {
  loading++;
  image.src = url;
  await image.decode().catch(() => {
    if (image.dataset.url !== url) return;
    image.removeAttribute("src");
    setTimeout(() => image.isConnected && observer.observe(image), RETRY);
  });
  loading--;
  next();
}
