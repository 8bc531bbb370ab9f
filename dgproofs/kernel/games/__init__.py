"""Check certificates of a game's constants."""
