// Asks the server that sent this page.

export async function ask(question, parameters = {}) {
  let response;
  try {
    response = await fetch(`/api/${question}?${new URLSearchParams(parameters)}`);
  } catch {
    throw new Error("The server has stopped. Run tacita explore again, then reload this page.");
  }
  if (response.ok) return response.json();
  const isExplained = response.headers.get("Content-Type") === "application/json";
  throw new Error(isExplained ? (await response.json()).error : `${response.statusText}.`);
}

/**
 * Wraps a slow step so that one call runs at a time, and calls made meanwhile merge into one more.
 * A dragged slider thus never builds up a queue, and the last answer is for the last question.
 */
export function coalescing(step) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await step();
      }
    } finally {
      isRunning = false;
    }
  };
}
