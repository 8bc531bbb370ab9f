"""The command line: arguments in, one API call, a rendering out."""
