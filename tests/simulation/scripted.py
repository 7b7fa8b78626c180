import numpy as np

import cpmsolve as cpm


class Scripted(cpm.BaseLearner):
    """Believes each of a list of means in turn, and then the last. It notes what it is shown."""

    def __init__(self, game, beliefs):
        super().__init__(game)
        self.beliefs, self.asks, self.seen = beliefs, 0, []

    def choose(self, step):
        self.asks += 1
        return step.play(step.priced(0).solve(self.predict(step.game)))

    def learn(self, observation):
        self.seen.append((observation.observed, observation.y.tolist()))

    def predict(self, game):
        return np.resize(self.beliefs[min(self.asks, len(self.beliefs)) - 1], game.n)
