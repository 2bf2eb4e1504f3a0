"""Query-against-key comparisons and row updates: compiled loops on the CPU, chunked torch on any device."""
