// The page in a browser tab. Its addresses are relative, so each carries the token.
import { mount } from "./label.js";

const GONE =
  "te-ner label has stopped, or cannot be reached. Your answers so far are saved. " +
  "To go on, run the same command again and open the address that it prints.";

async function send(message) {
  try {
    const response = await fetch("message", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(message),
      referrerPolicy: "same-origin", // Without a referrer, some browsers send no Origin either.
      signal: AbortSignal.timeout(20000),
    });
    if (response.status === 403) return { gone: GONE }; // A later run has the port, and another token.
    if (response.ok) return { state: await response.json() };
    return { error: await response.text() };
  } catch {
    return { gone: GONE };
  }
}

mount(document.querySelector("main"), { send, tab: true });
