"""Users, one-time sign-in links and API tokens."""
