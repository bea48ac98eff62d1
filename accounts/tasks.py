from accounts.audit.forgetting import expire_lines
from jobs.registry import CLEANUPS

CLEANUPS.append(expire_lines)
