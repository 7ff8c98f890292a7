"""What worker processes run for the page: open the inputs, call the library, draw the result. No Gradio here."""
