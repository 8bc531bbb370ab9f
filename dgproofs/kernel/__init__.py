"""The trusted kernel: parse statements and replay certificates. No other package gives a verdict."""
