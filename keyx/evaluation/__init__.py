"""How well ranked phrases agree with people's labels."""

from keyx.evaluation.comparison import Comparison, compare, paired_p
from keyx.evaluation.forms import metric_form
from keyx.evaluation.metrics import evaluate, label_forms
from keyx.evaluation.shares import is_held_out

__all__ = ["Comparison", "compare", "evaluate", "is_held_out", "label_forms", "metric_form", "paired_p"]
