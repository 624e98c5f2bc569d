"""${message}"""

# Number revisions in order (--rev-id 0002), and set keyx.store.schema.VERSION to the newest.

import sqlalchemy as sa
from alembic import op
${imports if imports else ""}
revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}


def upgrade() -> None:
    ${upgrades if upgrades else "pass"}
