"""The ledger: documents, jobs and results, in PostgreSQL or SQLite. The only SQLAlchemy imports are here.

One rule keeps writers from deadlocking: lock a document's row (`documents.number`, ascending) before changing
anything that belongs to it. Claiming is the exception, and it never waits for a lock.
"""
