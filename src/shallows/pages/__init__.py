"""Self-contained HTML pages: templates, style and charts."""
