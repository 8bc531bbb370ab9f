"""Print proof terms as a Coq file that needs only the standard library."""
