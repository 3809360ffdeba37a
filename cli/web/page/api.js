// The server's JSON API. A refusal becomes an Error with the server's own words.

async function request(path, options) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Is ridgefind serve still running?");
  });
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({ error: response.statusText }));
    throw new Error(refusal.error);
  }
  return response;
}

export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export async function download(path, query) {
  const response = await request(`${path}?${new URLSearchParams(query)}`);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function pictureUrl(sheet, longest, box) {
  return `/api/sheets/${sheet.key}/picture?longest=${longest}${box ? `&box=${box}` : ""}`;
}
