"""Gradio's controls in the colours of our own results. Only fonts that the visitor already has are named."""

import gradio as gr


def build_theme() -> gr.themes.Base:
    theme = gr.themes.Base(
        primary_hue="indigo",
        neutral_hue="slate",
        radius_size="lg",
        font=["system-ui", "-apple-system", "Segoe UI", "Roboto", "Noto Sans", "sans-serif"],
        font_mono=["ui-monospace", "Menlo", "Consolas", "DejaVu Sans Mono", "monospace"],
    )
    both_modes = {
        "body_text_color": "var(--tw-text)",
        "body_text_color_subdued": "var(--tw-soft)",
        "block_background_fill": "var(--tw-paper)",
        "block_border_color": "var(--tw-line)",
        "block_info_text_color": "var(--tw-soft)",
        "block_title_text_color": "var(--tw-text)",
        "border_color_primary": "var(--tw-line)",
        "input_background_fill": "var(--tw-well)",
        "input_border_color_focus": "var(--tw-accent)",
        "input_placeholder_color": "var(--tw-soft)",
        "button_primary_background_fill": "#4f46e5",
        "button_primary_background_fill_hover": "#4338ca",
        "button_primary_text_color": "white",
        "button_secondary_background_fill": "var(--tw-paper)",
        "button_secondary_background_fill_hover": "var(--tw-well)",
        "button_secondary_border_color": "var(--tw-line)",
        "button_secondary_border_color_hover": "var(--tw-accent)",
        "button_secondary_text_color": "var(--tw-text)",
        "button_border_width": "1px",
        "checkbox_border_color": "var(--tw-soft)",
        "checkbox_label_background_fill": "var(--tw-paper)",
        "checkbox_label_border_color": "var(--tw-line)",
    }
    return theme.set(
        **both_modes,
        **{f"{name}_dark": value for name, value in both_modes.items()},
        body_background_fill="#fafbfd",
        body_background_fill_dark="#0e121d",
        block_title_text_weight="600",
        input_border_width="1px",
    )
