from retrieval.models.comparisons import Comparison, MethodResult
from retrieval.models.indexes import Index, Signature

__all__ = ["Comparison", "Index", "MethodResult", "Signature"]
