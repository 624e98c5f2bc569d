"""How well ranked phrases agree with people's labels."""

from keyx.evaluation.forms import metric_form
from keyx.evaluation.metrics import evaluate

__all__ = ["evaluate", "metric_form"]
