"""The domain generalization game: environments, constants, adversaries, play and sweeps."""
