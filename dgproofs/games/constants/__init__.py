"""The untrusted search for a game's constants, whose result `kernel.games.constants` checks."""
