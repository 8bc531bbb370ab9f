"""Convert checked claims to other formats. Nothing here is trusted."""
