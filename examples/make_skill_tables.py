"""Compute the two skill tables in this folder from the trials of Geirhos et al. (see README.md).

Usage: python make_skill_tables.py FOLDER [OUTPUT], where FOLDER holds human_trials.csv.gz.
"""

import argparse
from pathlib import Path

import pandas as pd

DISTORTIONS = ["false-colour", "highpass", "lowpass", "phase-scrambling", "power-equalisation", "rotation"]

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", type=Path, help="the folder that holds human_trials.csv.gz")
parser.add_argument("output", type=Path, nargs="?", default=Path(__file__).parent, help="where the tables go")
arguments = parser.parse_args()

trials = pd.read_csv(arguments.folder / "human_trials.csv.gz", dtype=str, keep_default_na=False)
trials["correct"] = trials["category"] == trials["object_response"]

# One worker for each subject of each experiment; the tasks are the 16 object classes.
worker = trials["experiment"] + trials["subj"].str.removeprefix("subject")
by_class = trials.pivot_table("correct", index=worker, columns="category")

# One worker for each subject number; the tasks are the six experiments that had six subjects.
by_distortion = trials.pivot_table("correct", index="subj", columns="experiment")[DISTORTIONS].dropna()

for table in by_class, by_distortion:
    path = arguments.output / "skills_{}x{}.csv".format(*table.shape)
    table.to_csv(path, index_label="worker", float_format="%.6f", lineterminator="\n")
    print("wrote", path)
