// Sends JSON to the server. A failure is thrown as an error that a person can read.

export async function post(address, values) {
  const body = JSON.stringify(values, (_, value) => value?.toWellFormed?.() ?? value);
  let response, reply;
  try {
    const headers = { "Content-Type": "application/json", "Relay-Project": document.body.dataset.project };
    // With keepalive a request outlives its page, but browsers allow that only for small ones.
    response = await fetch(address, { method: "POST", headers, body, keepalive: body.length < 10_000 });
    reply = await response.json();
  } catch {
    throw new Error("Relay did not answer. When the page is live again, look whether that went through.");
  }
  if (!response.ok) throw new Error(reply.error.message);
  return reply;
}
