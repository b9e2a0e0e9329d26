"""One small adapter for each particular source. Generic code names none of them."""
