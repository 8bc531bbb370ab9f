"""MetaGrad: one expert for each useful learning rate, under a controller that learns the best."""
