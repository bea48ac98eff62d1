from accounts.audit.forgetting import expire_lines
from accounts.mail import outbox
from accounts.mail.sending import send_waiting
from accounts.mail.throttle import forget_old_requests
from jobs.registry import CLEANUPS, handler

handler(outbox.JOB_KIND)(send_waiting)
CLEANUPS.extend([expire_lines, forget_old_requests, outbox.resume_stranded])
