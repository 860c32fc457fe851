"""Contact-implicit trajectory optimisation and what is built on it."""
