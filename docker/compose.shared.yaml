# Lets Celery producers, SQL readers and other machines' workers reach the two servers. See .env.example.
services:
  postgres:
    ports:
      - ${SHARED_ADDRESS:?set it in .env, to an address on a private network}:5432:5432
  redis:
    ports:
      - ${SHARED_ADDRESS:?set it in .env, to an address on a private network}:6379:6379
