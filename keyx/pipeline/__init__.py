"""Accept documents, then claim, run a stage, commit and sweep. The same with or without a broker: no Celery here."""
