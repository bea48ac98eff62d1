"""Display names of the report's keys, for tables, figures and the command line."""

PANELS = {"all": "All readers", "expert": "Experts", "non_expert": "Non-experts"}
PREDICTIONS = {
    "predictor": "EndoQuiz’s predictor",
    "paper": "The paper’s regression on α and β",
    "alpha": "α alone",
    "class_only": "Diagnosis alone",
    "class_in_sample": "Diagnosis alone, not held out",
}
ATTRIBUTES = {
    "class": "Positive diagnosis",
    "classifier": "The computer doubts the diagnosis",
    "looks": "Resembles cases that readers got wrong",
    # Only in reports that release 1 stored.
    "alpha": "α: similar cases have another diagnosis",
    "beta": "β: spread of telling visual words",
    "margin": "Margin: nearer to another diagnosis",
}
ESTIMATORS = {
    "huber": "Huber regression",
    "binomial": "binomial regression",
    "uncalibrated": "α/2, uncalibrated",
}
WITHIN_CLASS = ("predictor", "paper", "alpha")
SHORT_NAMES = {
    "predictor": "EndoQuiz",
    "paper": "The paper’s fit",
    "alpha": "α",
    "class_only": "Diagnosis",
    "class_in_sample": "Diagnosis,\nnot held out",
    "class": "Positive diagnosis",
    "beta": "β",
    "margin": "Margin",
    "classifier": "Computer’s doubt",
    "looks": "Resemblance",
}


def prediction_titles(with_beta: bool) -> dict[str, str]:
    return PREDICTIONS if with_beta else PREDICTIONS | {"paper": "The paper’s regression on α"}
