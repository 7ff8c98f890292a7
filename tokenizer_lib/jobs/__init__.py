"""Run work in capped worker processes, so that no visitor can freeze or crash the page for the others."""

from tokenizer_lib.jobs.job import Job, JobCancelledError, JobStatus
from tokenizer_lib.jobs.job_queue import JobQueue
from tokenizer_lib.jobs.live_pool import LivePool
from tokenizer_lib.jobs.messages import WorkerError

__all__ = ["Job", "JobCancelledError", "JobQueue", "JobStatus", "LivePool", "WorkerError"]
