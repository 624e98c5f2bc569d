"""How well ranked phrases agree with people's labels."""

from keyx.evaluation.forms import metric_form
from keyx.evaluation.metrics import evaluate, label_forms

__all__ = ["evaluate", "label_forms", "metric_form"]
