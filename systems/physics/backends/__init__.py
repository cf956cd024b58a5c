"""One adapter for each engine. Nothing else imports an engine."""
