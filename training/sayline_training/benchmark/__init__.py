"""The RNNLG benchmark (Wen et al. 2015, 2016): its scores and its baselines.

Its quirks are kept, so that figures compare with published ones. No model learns from them.
"""

from sayline_training.benchmark.scores import TOP, Benchmark, Report, Scores

__all__ = ["TOP", "Benchmark", "Report", "Scores"]
