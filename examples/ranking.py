"""Order a page of articles, when only a click on the top one is seen."""

import numpy as np

import cpmsolve as cpm
from cpmsolve.oracles import Ranking

ARTICLES = ["weather", "sport", "politics", "science", "travel", "food"]
APPEAL = np.array([0.25, 0.60, 0.10, 0.80, 0.05, 0.40])  # the chance of a click; the learner never sees it

page = Ranking(ARTICLES)
learner = cpm.Learner(cpm.Game(page, cpm.TopItems(1)), seed=0)

random = np.random.default_rng(0)
for _ in range(2000):
    action = learner.ask()
    top = ARTICLES.index(action.solution.items[0])
    learner.tell(action, float(random.random() < APPEAL[top]))

learned, best = learner.recommend().solution, page.best(APPEAL)
print("learned:", learned.items)
print("best:   ", best.items)
print(f"the learned page has {learned.x @ APPEAL / best.value:.1%} of the best page's discounted appeal")
