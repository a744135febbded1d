"""One self-contained HTML page of a replay or a comparison."""

from sayline.replay.report.page import Report

__all__ = ["Report"]
