// The page as a Jupyter widget. A widget is one module, so Python puts label.js in place of this import.
import { mount } from "./label.js";

const GONE =
  "The kernel does not answer. It may be busy with another cell. Your answers so far are saved. " +
  "If it was restarted, run this cell again.";

function render({ model, el }) {
  const waiting = new Map(); // Every view of the widget hears every reply, so a request has a ticket.
  const hear = (reply) => waiting.get(reply.ticket)?.(reply);
  const request = (content) =>
    new Promise((resolve) => {
      const ticket = Math.random().toString(36).slice(2);
      const timer = setTimeout(() => settle({ gone: GONE }), 10000);
      function settle(reply) {
        clearTimeout(timer);
        waiting.delete(ticket);
        resolve(reply);
      }
      waiting.set(ticket, settle);
      try {
        model.send({ ticket, ...content });
      } catch {
        settle({ gone: GONE });
      }
    });
  model.on("msg:custom", hear);
  const unmount = mount(el, {
    send: (message) => request({ message }),
    report: () => request({ report: true }),
  });
  return () => {
    model.off("msg:custom", hear);
    unmount();
  };
}

export default { render };
