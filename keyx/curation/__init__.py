"""What curators decide, and what follows from it. Rules only: no database and no model."""
