"""SAC, PPO and the world action model, for any skill; and pivoting's rewards, teacher and students."""
