"""Every fault, by name. Each takes a `Trial`, and leaves its servers and workers running."""

from . import learning, messages, outages, processes

FAULTS = {
    fault.__name__: fault
    for fault in (
        processes.pool_child_killed,
        processes.worker_killed,
        processes.worker_terminated,
        processes.worker_frozen,
        processes.worker_frozen_in_commit,
        processes.intake_killed,
        processes.message_kills_intake,
        processes.poisonous_documents,
        outages.redis_killed,
        outages.redis_flushed,
        outages.redis_frozen,
        outages.database_down_past_the_lease,
        outages.database_crashed_in_commit,
        messages.delivered_twice,
        messages.delivered_out_of_order,
        messages.malformed,
        messages.changed_and_deleted_in_flight,
        learning.model_activated_in_flight,
        learning.refit_and_beats_killed,
    )
}
