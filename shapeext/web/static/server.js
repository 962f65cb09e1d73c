// Talking to the server, which answers only requests that carry the token of the page's own address.
const token = new URLSearchParams(location.search).get("token");

// The address of a path on the server, for a picture or a link.
export function address(path) {
  const url = new URL(path, location.origin);
  url.searchParams.set("token", token);
  return url.href;
}

// The server's JSON answer. Its refusals are thrown, with their HTTP status.
export async function ask(path, options) {
  const response = await fetch(address(path), options);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
