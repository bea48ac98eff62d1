from retrieval.models.indexes import Index, Signature

__all__ = ["Index", "Signature"]
