"""From results to tables, sentences, figures and the page."""
