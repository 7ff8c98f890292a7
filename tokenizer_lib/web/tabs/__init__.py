"""One module a tab. Each has a ``build(page)``, which draws the tab and wires its events."""
