"""How well working difficulty recovers the truth from simulated trainees in adaptive quizzes."""

import time

import numpy as np

from tests.support.simulated_answers import figures, simulate


def main() -> None:
    started = time.process_time()
    for name, learning, calibrated in [
        ("Steady trainees", 0, True),
        ("Trainees who gain one logit", 1, True),
        ("Uncalibrated prediction", 0, False),
    ]:
        runs = [figures(simulate(seed, learning, calibrated)) for seed in range(10)]
        print(f"{name}, 10 seeds (mean, lowest):")
        for figure in runs[0]:
            values = [run[figure] for run in runs]
            print(f"  {figure:20} {np.mean(values):.3f}  {min(values):.3f}", flush=True)
    print(f"{time.process_time() - started:.0f} s of CPU time")


if __name__ == "__main__":
    main()
