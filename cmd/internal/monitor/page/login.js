/** Returns once a token has been entered. */
async function askForToken() {
  byId("figures").hidden = true;
  byId("login").hidden = false;
  showHealth("", "", []);
  byId("refusal").textContent = sessionStorage.getItem("token") ? "That is not the token." : "";
  byId("token").focus();
  await new Promise((resolve) => {
    byId("login").onsubmit = (event) => resolve(event.preventDefault());
  });
  // A header cannot hold other characters, and nor can a token.
  sessionStorage.setItem("token", byId("token").value.trim().replace(/[^!-~]/g, "?"));
  byId("token").value = "";
  byId("login").hidden = true;
}
