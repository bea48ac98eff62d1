"""The methods that can be compared, in the order shown. Scripts rely on their names."""

# The first that a comparison has is the reference for the others.
CASE_METHODS = {
    "dense-sift": "Dense SIFT",
    "dense-sift-fisher": "Dense SIFT, Fisher weights",
    "dense-sift-selection": "Dense SIFT, selected words",
    "dense-sift-outlier-removal": "Dense SIFT, outliers removed",
    "dense-sift-two-scales": "Dense SIFT, two scales",
    "dense-sift-two-scales-fisher": "Dense SIFT, two scales, Fisher weights",
    "dense-sift-no-overlap": "Dense SIFT, no overlap weights",
    "dense-sift-summed-frames": "Dense SIFT, summed frames",
    "dense-sift-frame-votes": "Dense SIFT, frame votes",
    "dense-sift-mosaics": "Dense SIFT on mosaics",
    "dinov2": "DINOv2",
    "sparse-sift": "Sparse SIFT",
    "haralick": "Haralick",
    "textons": "Textons",
    "nbnn": "NBNN",
    "nbnn-weighted": "NBNN, overlap weights",
    "features": "Supplied features",
    "features-fisher": "Supplied features, Fisher weights",
    "features-selection": "Supplied features, selected",
}
SUBSEQUENCE_METHODS = {
    "dense-sift-subsequences": "Dense SIFT",
    "dense-sift-subsequences-no-overlap": "Dense SIFT, no overlap weights",
    "dense-sift-subsequences-frame-votes": "Dense SIFT, frame votes",
    "dense-sift-subsequences-mosaics": "Dense SIFT on mosaics",
    "nbnn-weighted-subsequences": "NBNN, overlap weights",
}
# By what is classified. Methods can be tested against each other only on the same queries.
METHODS = {"case": CASE_METHODS, "subsequence": SUBSEQUENCE_METHODS}
# All of them in one chart could not be told apart.
PLOTTED_AT_FIRST = (
    "dense-sift-two-scales",
    "dinov2",
    "sparse-sift",
    "haralick",
    "textons",
    "nbnn",
    "features-fisher",
    "features-selection",
)

# Methods that share their costly part are computed together.
FAMILIES = {
    "dense-sift": "dense SIFT",
    "nbnn": "NBNN",
    "two-scales": "two scales",
    "mosaics": "mosaics",
    "dinov2": "DINOv2",
    "sparse-sift": "sparse SIFT",
    "textons": "textons",
    "haralick": "Haralick’s features",
    "features": "the supplied features",
}
