// Changes that were left in this browser are sent from the list of rounds too, as theirs may have closed.

import { $, counted } from "./dom.js";
import { Outbox } from "./outbox.js";
import { unsavedChanges } from "./status.js";

const notice = $("#unsaved");
const outbox = new Outbox(notice.dataset.study, notice.dataset.person);

try {
  const refused = [];
  const hadWaiting = outbox.waiting().length > 0;
  while (outbox.waiting().length) refused.push(...(await outbox.send("/code/save")).refused);
  notice.textContent = unsavedChanges({ refused, late: [] }).join(" ");
  if (hadWaiting && !refused.length) location.reload(); // the page then tells of what waits for the owner
} catch {
  notice.textContent = `This browser still holds ${counted(outbox.waiting().length, "unsaved change")}. Open this page again later.`;
}
notice.hidden = !notice.textContent;
