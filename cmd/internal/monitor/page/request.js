/** Refusal is an answer whose status is an error. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @type {(error: unknown, status: number) => boolean} */
const isRefusal = (error, status) => error instanceof Refusal && error.status === status;

/** @param {unknown} error */
const explain = (error) => (error instanceof Refusal ? error.message : "The run did not answer.");

/**
 * Paths are relative, so the page works below a proxy's prefix.
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).errorMessage);
  return { body: await response.text(), headers: response.headers };
}
