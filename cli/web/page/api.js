// The server's JSON API. A refusal becomes an Error with the server's own words, and its `status`.

export const NO_SERVER = "The server does not answer. Start ridgefind serve again; your work is saved.";

async function request(path, options) {
  const response = await fetch(`/api/${path}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(NO_SERVER);
  });
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({ error: response.statusText }));
    throw Object.assign(new Error(refusal.error), { status: response.status });
  }
  return response;
}

export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

export async function post(path, body = {}, signal = null) {
  return (await request(path, { method: "POST", body: JSON.stringify(body), signal })).json();
}

export async function download(path, body) {
  const response = await request(path, { method: "POST", body: JSON.stringify(body) });
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// The sheet's edition is in the address, so that a revision never shows the old one's tiles.
export function pictureUrl(sheet, longest, box) {
  const part = box ? `&box=${box}` : "";
  return `/api/sheets/${sheet.key}/picture?longest=${longest}${part}&edition=${sheet.edition}`;
}
