// As the page loads, Gradio searches every event's triggers for each component, through Svelte's reactive proxies.
// The events never change, and Svelte makes no proxy of an object that has a prototype of its own. That halves the wait.
for (const event of window.gradio_config?.dependencies ?? []) Object.setPrototypeOf(event, {});
